#include "daemon/cli/commands.hpp"
#include "daemon/cli/hand_over.hpp"
#include "daemon/cli/load_test.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/cli/run_once.hpp"

namespace accelvitals {

int run_check(const Arguments& arguments) {
  Session session(arguments);
  std::vector<ProbePlan> plans = session.plans();
  for (auto& plan : plans) {
    if (!arguments.deep_budget || plan.driver.empty()) continue;
    plan.deep_budget = std::max(*arguments.deep_budget, Duration(1));
    plan.timeout += *arguments.deep_budget;
  }
  SavedVerdict saved = session.borrow_daemon_state().verdict;
  if (arguments.is_after_repair) saved.note_repair();
  Verdict verdict = session.verdict_from(std::move(saved));
  const Instant started = now();
  HandOver hand_over(session.daemon_folder());
  bool has_finished = run_each(session, session.supervisor(), plans, verdict, hand_over);
  if (has_finished && arguments.load_time && !session.daemon_pause())
    has_finished = run_load_test(session, plans, *arguments.load_time, verdict, hand_over);
  const Report report = final_report(session, verdict, {started, wall_now()});
  if (arguments.deep_budget) hand_over.add_results(verdict.records());
  if (!has_finished) {
    const char* const how = session.interrupted() ? "interrupted" : "stopped by `accelvitals pause`";
    if (!hand_over.has_found_failure()) throw std::runtime_error(how);
    complain(std::string(how) + ", after a failure was found");
  }
  return print_report(report, arguments);
}

}  // namespace accelvitals
