// The records of the kernel's log, and how a reading of it went, as plain values.
#pragma once

#include <cerrno>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace accelvitals {

struct KernelMessage {
  std::uint64_t sequence = 0;
  std::chrono::microseconds since_boot{};
  /// False for what a process wrote to /dev/kmsg, which the kernel never files under its own facility.
  bool from_kernel = false;
  /// Unescaped, so one message can hold several lines. It may hold any bytes: pass it through printable().
  std::string text;
};

/// One record, without its line end. Nothing for a continuation line, or anything else that is no record.
std::optional<KernelMessage> parse_kernel_message(std::string_view line);

/// As /dev/kmsg spells it, with \xNN for each byte that is not plain ASCII. kmsg_unescaped() gives the bytes back.
std::string kmsg_escaped(std::string_view bytes);
std::string kmsg_unescaped(std::string_view value);

struct KernelLogReading {
  int error = 0;            ///< Why the log could not be opened or read to its end.
  std::uint64_t next = 0;   ///< One past the last record that was seen: the cursor of the next reading.
  std::uint64_t lost = 0;   ///< Records from the cursor on that the kernel had already overwritten.
  bool is_garbled = false;  ///< It has text, but not one record.

  [[nodiscard]] bool is_forbidden() const { return error == EPERM || error == EACCES; }
};

}  // namespace accelvitals
