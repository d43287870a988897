// The sd_notify protocol. Without a service manager these do nothing.
#pragma once

#include "base/time.hpp"

namespace accelvitals::systemd {

void notify(const std::string& assignments);
/// How often to send WATCHDOG=1, if it is wanted.
std::optional<Duration> watchdog_period();

}  // namespace accelvitals::systemd
