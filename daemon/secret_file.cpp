#include "daemon/secret_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>

#include "base/descriptor.hpp"
#include "base/format.hpp"
#include "daemon/config/config.hpp"

namespace accelvitals {

std::string read_secret_file(const std::string& path) {
  constexpr std::size_t most_bytes = 1 << 20;
  const auto unreadable = [&](const std::string& why) {
    return UsageError(text("cannot read {}: {}", printable(path), why));
  };
  // A pipe would block, and then read as empty.
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK));
  struct stat status{};
  if (!file || ::fstat(file.get(), &status) != 0) throw unreadable(error_text(errno));
  if (!S_ISREG(status.st_mode)) throw unreadable("it is not a regular file");
  auto bytes = read_up_to(file.get(), most_bytes + 1);
  if (!bytes) throw unreadable(error_text(errno));
  if (bytes->size() > most_bytes) throw unreadable("it is larger than 1 MiB");
  return std::move(*bytes);
}

}  // namespace accelvitals
