#pragma once

#include "daemon/verdict/probe_record.hpp"

namespace accelvitals {

/// The probes that `name` builds on, directly or not.
Strings foundations_of(const std::string& name, const Records& records);

/// Sets `caused_by` on each problem that a source in its own probe, or in one that it builds on, explains.
/// A symptom of something that is still starting is `starting` too. A device's symptom of a fault of the whole node
/// gets that fault's cure in the place of a reset or service.
void link_consequences(std::vector<ProbeReport>& probes, const Records& records);

/// Whether a held fault of the whole node explains this one, which then says nothing of its device.
bool is_symptom_of_node(const ReportedFinding& fault, const Records& records);

}  // namespace accelvitals
