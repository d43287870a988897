// The site's own classes and times.
#pragma once

#include <map>

#include "accelvitals/probe.hpp"
#include "kernel_log/event.hpp"

namespace accelvitals::kernel_log {

struct Policy {
  std::map<Code, Gravity> classes;
  std::chrono::milliseconds warn_for = std::chrono::hours(24);
  std::chrono::milliseconds old_after = std::chrono::hours(24);
  /// A fault makes the other probes run at once, and a device that passes then has not been reset.
  std::chrono::milliseconds quiet_time = std::chrono::seconds(60);
  std::vector<std::string> mistakes;  ///< In the config, as words.

  static Policy of(const Run& run);
  [[nodiscard]] Gravity gravity_of(const Event& event) const;
};

}  // namespace accelvitals::kernel_log
