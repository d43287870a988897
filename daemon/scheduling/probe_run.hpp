#pragma once

#include "daemon/scheduling/plan.hpp"
#include "daemon/supervision/runner.hpp"
#include "daemon/verdict/verdict.hpp"

namespace accelvitals {

/// Runs a probe once: its main worker, then a worker for each part that it asked for, each with its second try.
/// A plugin that has not described itself is only asked for that again, since its deadline and driver are not known.
void start_run(Runner& runner, ProbePlan plan, const Verdict& verdict, std::function<void(RunResult)> done);

/// How the devices did in the checks that a plan follows.
std::vector<Outcome> followed_outcomes(const ProbePlan& plan, const Records& others);

std::vector<ProbeTraits> traits_of(const std::vector<ProbePlan>& plans);

}  // namespace accelvitals
