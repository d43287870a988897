#pragma once

#include "daemon/scheduling/plan.hpp"
#include "daemon/verdict/probe_record.hpp"

namespace accelvitals {

/// Runs a probe once: its main worker, then a worker for each part that it asked for.
void start_run(Supervisor& supervisor, const ProbePlan& plan, const std::string& state,
               std::function<void(RunResult)> done);

/// A record with no result yet.
ProbeRecord blank_record(const ProbePlan& plan);

}  // namespace accelvitals
