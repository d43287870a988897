#pragma once

#include "daemon/session.hpp"

namespace accelvitals {

struct SingleRun {
  Report report;
  Verdict verdict;  ///< Its last results hold just what these runs found.
};

/// Runs each plan once, and shows progress meanwhile. Throws if a signal interrupts it.
void run_each(Session& session, Runner& runner, const std::vector<ProbePlan>& plans, Verdict& verdict);
/// Ends the session's workers, and judges the results as of their start, so that a quick probe's does not go stale
/// while a slow one runs.
Report final_report(Session& session, const Verdict& verdict, Moment started);
/// Both of these.
SingleRun run_once(Session& session, Runner& runner, const std::vector<ProbePlan>& plans, Verdict verdict);

}  // namespace accelvitals
