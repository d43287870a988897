// What `check`, `capture` and `replay` share.
#pragma once

#include "daemon/session.hpp"

namespace accelvitals {

/// With the time for `--deep`, if it was asked for.
std::vector<ProbePlan> with_budget(std::vector<ProbePlan> plans, std::optional<Duration> deep_budget);

struct CheckOutcome {
  Report report;
  std::string stopped_by{};  ///< In words; empty if it ran to its end.
  bool has_found_failure = false;
};

/// Runs the probes on the node, with the tests that the arguments ask for, and tells the daemon what they find.
CheckOutcome check_node(Session& session, Runner& runner, const Arguments& arguments, SavedVerdict saved,
                        Duration least_between_watches = {});

}  // namespace accelvitals
