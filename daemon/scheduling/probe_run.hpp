#pragma once

#include "daemon/scheduling/plan.hpp"
#include "daemon/verdict/probe_record.hpp"

namespace accelvitals {

/// Runs a probe once: its main worker, then a worker for each part that it asked for.
void start_run(Supervisor& supervisor, ProbePlan plan, const ProbeMemory& memory, const Records& others,
               std::function<void(RunResult)> done);

/// The settings "passed.PROBE.CHECK" for the checks that a plan follows.
Settings followed_passes(const ProbePlan& plan, const Records& others);

void apply_plan(const ProbePlan& plan, ProbeRecord& record);
/// A probe's record before its first run in this process.
ProbeRecord record_for(const ProbePlan& plan, const Memories& remembered);

}  // namespace accelvitals
