#include "daemon/cli/commands.hpp"
#include "daemon/cli/hand_over.hpp"
#include "daemon/cli/load_test.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/cli/run_once.hpp"
#include "daemon/reasons.hpp"

namespace accelvitals {
namespace {

/// What the daemon's own runs would not find again.
bool is_news_to_daemon(const Finding& finding) {
  return finding.condition != Condition::routine || finding.recovery == Recovery::repair ||
         (finding.status == Status::fail && (finding.is(reasons::driver_hung) || finding.is(reasons::driver_crashed)));
}

}  // namespace

int run_check(const Arguments& arguments) {
  Session session(arguments);
  std::vector<ProbePlan> plans = session.plans();
  for (auto& plan : plans) {
    if (!arguments.deep_budget || plan.driver.empty()) continue;
    plan.deep_budget = std::max(*arguments.deep_budget, Duration(1));
    plan.timeout += *arguments.deep_budget;
  }
  Verdict verdict = session.verdict_from(session.borrow_daemon_state().verdict);
  const Instant started = now();
  run_each(session, session.supervisor(), plans, verdict);
  const bool has_finished = !arguments.load_time || run_load_test(session, plans, *arguments.load_time, verdict);
  const Report report = final_report(session, verdict, {started, wall_now()});
  if (const auto folder = session.daemon_folder(); folder && arguments.deep_budget)
    hand_over(verdict.records(), *folder, is_news_to_daemon);
  if (has_finished) return print_report(report, arguments);
  if (report.status != Status::fail) throw std::runtime_error("interrupted");
  complain("interrupted, after a failure was found");
  return print_report(report, arguments);
}

}  // namespace accelvitals
