// The report in one line, for machines that keep little.
#pragma once

#include "report/report.hpp"

namespace accelvitals {

/// "fail: reboot_pending (driver)", and "; paused" in a pause. It holds no time or reading, so it stays the same
/// while the cause does.
std::string to_readiness(const Report& report);

std::string to_nagios(const Report& report);
int nagios_exit_code(Status status);

}  // namespace accelvitals
