#pragma once

#include "daemon/scheduling/plan.hpp"
#include "daemon/supervision/runner.hpp"
#include "daemon/verdict/verdict.hpp"

namespace accelvitals {

struct RunListener {
  /// A failure that no later run need find again, the moment that it is certain, with the cards that the run has
  /// reached.
  std::function<void(const Finding&, const std::vector<Card>&)> found;
  std::function<void(RunResult)> done;
};

/// Runs a probe once: its main worker, then a worker for each part that it asked for, each with its second try.
/// A plugin that has not described itself is only asked for that again, since its deadline and driver are not known.
void start_run(Runner& runner, ProbePlan plan, const Verdict& verdict, RunListener listener);

/// How the devices did in the checks that a plan follows.
std::vector<Outcome> followed_outcomes(const ProbePlan& plan, const Records& others);

std::vector<ProbeTraits> traits_of(const std::vector<ProbePlan>& plans);

}  // namespace accelvitals
