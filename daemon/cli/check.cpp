#include "daemon/cli/commands.hpp"
#include "daemon/cli/hand_over.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/cli/run_once.hpp"
#include "daemon/reasons.hpp"

namespace accelvitals {
namespace {

/// What the daemon's own runs would not find again.
bool is_news_to_daemon(const Finding& finding) {
  return finding.condition == Condition::deep || finding.recovery == Recovery::repair ||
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
  const SingleRun run =
      run_once(session, session.supervisor(), plans, session.verdict_from(session.borrow_daemon_state().verdict));
  if (const auto folder = session.daemon_folder(); folder && arguments.deep_budget)
    hand_over(run.verdict.records(), *folder, is_news_to_daemon);
  return print_report(run.report, arguments);
}

}  // namespace accelvitals
