// What reasons declare about each other, across probes.
#pragma once

#include "daemon/verdict/probe_record.hpp"

namespace accelvitals {

/// Gives each finding that another one's reason explains that cause, and its fix.
void link_declared_symptoms(std::vector<ProbeReport>& probes, const Records& records);

/// Makes each fix that may reboot the node tell what the reboot would break.
void warn_of_unsafe_reboot(std::vector<ProbeReport>& probes, const Records& records);

}  // namespace accelvitals
