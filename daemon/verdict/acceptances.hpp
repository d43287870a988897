// What `accelvitals accept` covers: a fault as it was, and no later or worse one.
#pragma once

#include "report/report.hpp"

namespace accelvitals {

/// Makes it cover those of these problems that it names. False if it names none.
bool take_in(Acceptance& acceptance, const std::vector<ReportedFinding>& problems);
bool is_in_force(const Acceptance& acceptance, WallTime wall);
bool covers(const Acceptance& acceptance, const Finding& finding);

}  // namespace accelvitals
