#include "daemon/cli/check.hpp"

#include "daemon/cli/commands.hpp"
#include "daemon/cli/load_test.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/cli/run_once.hpp"

namespace accelvitals {

std::vector<ProbePlan> with_budget(std::vector<ProbePlan> plans, std::optional<Duration> deep_budget) {
  for (auto& plan : plans) {
    if (!deep_budget || plan.driver.empty()) continue;
    plan.deep_budget = std::max(*deep_budget, Duration(1));
    plan.timeout += *deep_budget;
  }
  return plans;
}

CheckOutcome check_node(Session& session, Runner& runner, const Arguments& arguments, SavedVerdict saved,
                        Duration least_between_watches) {
  const std::vector<ProbePlan> plans = with_budget(session.plans(), arguments.deep_budget);
  Verdict verdict = session.verdict_from(std::move(saved));
  const Instant started = now();
  HandOver hand_over(session.daemon_folder());
  bool has_finished = run_each(session, runner, plans, verdict, hand_over);
  if (has_finished && arguments.load_time && !session.daemon_pause())
    has_finished =
        run_load_test(session, runner, plans, {*arguments.load_time, least_between_watches}, verdict, hand_over);
  CheckOutcome outcome{final_report(session, verdict, {started, wall_now()}), "", hand_over.has_found_failure()};
  if (arguments.deep_budget) hand_over.add_results(verdict.records());
  if (!has_finished) outcome.stopped_by = session.interrupted() ? "interrupted" : "stopped by `accelvitals pause`";
  return outcome;
}

int run_check(const Arguments& arguments) {
  Session session(arguments);
  SavedVerdict saved = session.borrow_daemon_state().verdict;
  if (arguments.is_after_repair) saved.note_repair();
  const CheckOutcome outcome = check_node(session, session.supervisor(), arguments, std::move(saved));
  if (!outcome.stopped_by.empty()) {
    if (!outcome.has_found_failure) throw std::runtime_error(outcome.stopped_by);
    complain(outcome.stopped_by + ", after a failure was found");
  }
  return print_report(outcome.report, arguments);
}

}  // namespace accelvitals
