#pragma once

#include "daemon/cli/hand_over.hpp"
#include "daemon/session.hpp"

namespace accelvitals {

struct SingleRun {
  Report report;
  Verdict verdict;  ///< Its last results hold just what these runs found.
};

/// Runs each plan once, and shows progress meanwhile. False if a signal interrupts it.
bool run_each(Session& session, Runner& runner, const std::vector<ProbePlan>& plans, Verdict& verdict,
              HandOver& hand_over);
/// Ends the session's workers, and judges the results as of their start, so that a quick probe's does not go stale
/// while a slow one runs.
Report final_report(Session& session, const Verdict& verdict, Moment started);
/// Both of these. Throws if a signal interrupts it.
SingleRun run_once(Session& session, Runner& runner, const std::vector<ProbePlan>& plans, Verdict verdict);
SingleRun run_once(Session& session, Runner& runner, const std::vector<ProbePlan>& plans, Verdict verdict,
                   HandOver& hand_over);

}  // namespace accelvitals
