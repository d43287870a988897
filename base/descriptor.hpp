#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace accelvitals {

/// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int get() const { return number_; }
  /// Leaves the closing to another owner.
  void release() { number_ = -1; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

struct Pipe {
  Pipe();

  Descriptor reader;
  Descriptor writer;
};

/// Reads to the end, or to `limit` bytes. Empty with errno set on an error.
std::optional<std::string> read_up_to(int descriptor, std::size_t limit);
bool write_all(int descriptor, std::string_view bytes);
void set_nonblocking(int descriptor);
/// Whether an errno says that this process or the system has no descriptor left.
bool is_descriptor_shortage(int error_number);
/// After a call that gave no descriptor: throws std::system_error if that was only for a shortage.
void throw_on_shortage(const std::string& what);
[[noreturn]] void throw_errno(const std::string& what);

}  // namespace accelvitals
