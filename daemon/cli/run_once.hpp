#pragma once

#include "daemon/session.hpp"

namespace accelvitals {

/// Runs each plan once, shows progress meanwhile, and judges the results. Throws if a signal interrupts it.
Report run_once(Session& session, const std::vector<ProbePlan>& plans, const Memories& remembered = {});

}  // namespace accelvitals
