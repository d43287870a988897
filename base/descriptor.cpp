#include "base/descriptor.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

namespace accelvitals {

Descriptor::~Descriptor() {
  const int saved = errno;  // callers read errno after a failed call has closed its descriptor
  if (number_ >= 0) ::close(number_);
  errno = saved;
}

Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("pipe");
  reader = Descriptor(ends[0]);
  writer = Descriptor(ends[1]);
}

std::optional<std::string> read_up_to(int descriptor, std::size_t limit) {
  std::string bytes;
  std::array<char, 16384> buffer;
  while (bytes.size() < limit) {
    const ssize_t count = ::read(descriptor, buffer.data(), std::min(buffer.size(), limit - bytes.size()));
    if (count == 0) break;
    if (count > 0) {
      bytes.append(buffer.data(), static_cast<std::size_t>(count));
    } else if (errno != EINTR) {
      return std::nullopt;
    }
  }
  return bytes;
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

void set_nonblocking(int descriptor) { ::fcntl(descriptor, F_SETFL, ::fcntl(descriptor, F_GETFL) | O_NONBLOCK); }

bool is_descriptor_shortage(int error_number) { return error_number == EMFILE || error_number == ENFILE; }

void throw_on_shortage(const std::string& what) {
  if (is_descriptor_shortage(errno)) throw_errno(what);
}

void throw_errno(const std::string& what) { throw std::system_error(errno, std::generic_category(), what); }

}  // namespace accelvitals
