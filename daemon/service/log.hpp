#pragma once

#include <memory>

#include "daemon/config/config.hpp"

namespace accelvitals {

/// The daemon's log, on standard error. A thread does the writing and drops lines if the reader stalls, so any thread
/// may call this and none ever blocks.
class Log {
 public:
  enum class Level : std::uint8_t { info, warning, error };

  explicit Log(LogFormat format);

  /// `fields` appear in the JSON format only.
  void write(Level level, const std::string& message, const Pairs& fields = {}) const;
  /// Waits a moment for the lines so far. False if the reader has stalled: the process must then leave by _exit.
  [[nodiscard]] bool flush() const;
  [[nodiscard]] std::size_t dropped_lines() const;

 private:
  struct Backend;
  std::shared_ptr<Backend> backend_;
  LogFormat format_;
};

}  // namespace accelvitals
