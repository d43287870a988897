// The second half of `check --load`.
#pragma once

#include "daemon/cli/hand_over.hpp"
#include "daemon/session.hpp"

namespace accelvitals {

struct LoadPace {
  Duration length{};
  Duration least_between_watches{};
};

/// Runs the probes that make a load, and meanwhile those that watch it, and adds what they find to the verdict. False
/// if a signal or a pause ended it. The verdict then has what was found until that moment.
bool run_load_test(Session& session, Runner& runner, const std::vector<ProbePlan>& plans, LoadPace pace,
                   Verdict& verdict, HandOver& hand_over);

/// The same with no waiting. Each probe watches as often as `watches` says.
void replay_load_test(Session& session, Runner& runner, const std::vector<ProbePlan>& plans, Duration length,
                      const std::map<std::string, int>& watches, Verdict& verdict);

}  // namespace accelvitals
