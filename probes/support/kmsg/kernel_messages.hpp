// Reads the kernel's log as /dev/kmsg gives it.
#pragma once

#include <cerrno>
#include <chrono>
#include <cstdint>
#include <functional>

#include "base/node_files.hpp"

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

struct KernelLogReading {
  int error = 0;            ///< Why the log could not be opened or read to its end.
  std::uint64_t next = 0;   ///< One past the last record that was seen: the cursor of the next reading.
  std::uint64_t lost = 0;   ///< Records from the cursor on that the kernel had already overwritten.
  bool is_garbled = false;  ///< It has text, but not one record.

  [[nodiscard]] bool is_forbidden() const { return error == EPERM || error == EACCES; }
};

/// Gives `visit` each record of the node's /dev/kmsg from sequence number `cursor` on, oldest first, and never waits.
/// A regular file in its place is read to its end. Memory is constant; a flood is cut off after a million records.
KernelLogReading read_kernel_log(const NodeFiles& files, std::uint64_t cursor,
                                 const std::function<void(const KernelMessage&)>& visit);

}  // namespace accelvitals
