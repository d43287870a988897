#pragma once

#include "daemon/session.hpp"

namespace accelvitals {

struct SingleRun {
  Report report;
  Verdict verdict;  ///< Its last results hold just what these runs found.
};

/// Runs each plan once, shows progress meanwhile, and judges the results. Throws if a signal interrupts it.
SingleRun run_once(Session& session, Runner& runner, const std::vector<ProbePlan>& plans, Verdict verdict);

}  // namespace accelvitals
