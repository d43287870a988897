#pragma once

#include "daemon/verdict/probe_record.hpp"

namespace accelvitals {

/// The probes that `name` builds on, directly or not.
Strings foundations_of(const std::string& name, const Records& records);

/// Sets `caused_by` on each problem that a source in its own probe, or in one that it builds on, explains.
/// A symptom of something that is still starting is `starting` too.
void link_consequences(std::vector<ProbeReport>& probes, const Records& records);

}  // namespace accelvitals
