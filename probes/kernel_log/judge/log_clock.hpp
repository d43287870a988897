// Places the kernel log's stamps on the daemon's clock.
#pragma once

#include "base/time.hpp"

namespace accelvitals::kernel_log {

/// Holds for one reading. The log's clock is not corrected by NTP, so it drifts: by up to 0.1% of the uptime.
struct LogClock {
  Instant present{};
  Duration uptime{};

  /// What the stamp says, but never in the future. It may lie before the clock's zero.
  [[nodiscard]] Instant as_stamped(Duration stamp) const;
  /// A moment that is surely after the line was logged.
  [[nodiscard]] Instant surely_after(Duration stamp) const;
};

}  // namespace accelvitals::kernel_log
