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
  /// The last line was refused, or has waited for seconds.
  [[nodiscard]] bool is_blocked() const;
  /// Logs how many lines were lost since the last such line, if any.
  void tell_of_losses();

 private:
  struct Backend;
  std::shared_ptr<Backend> backend_;
  LogFormat format_;
  std::size_t losses_told_ = 0;
};

}  // namespace accelvitals
