// The second half of `check --load`.
#pragma once

#include "daemon/cli/hand_over.hpp"
#include "daemon/session.hpp"

namespace accelvitals {

/// Runs the probes that make a load, and meanwhile those that watch it, and adds what they find to the verdict. False
/// if a signal or a pause ended it. The verdict then has what was found until that moment.
bool run_load_test(Session& session, const std::vector<ProbePlan>& plans, Duration length, Verdict& verdict,
                   HandOver& hand_over);

}  // namespace accelvitals
