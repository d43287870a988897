#include "kernel_log/judge/log_clock.hpp"

#include <algorithm>

namespace accelvitals::kernel_log {
namespace {

/// The uptime is read before the log is, so a line can be a little ahead of it.
constexpr std::chrono::seconds reading_time(2);

}  // namespace

Instant LogClock::as_stamped(Duration stamp) const { return present - std::max(uptime - stamp, Duration(0)); }

Instant LogClock::surely_after(Duration stamp) const {
  return std::max(as_stamped(stamp + uptime / 1000 + reading_time), Instant());
}

}  // namespace accelvitals::kernel_log
