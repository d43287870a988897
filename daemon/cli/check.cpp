#include "base/format.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/cli/run_once.hpp"
#include "daemon/control/socket.hpp"
#include "daemon/reasons.hpp"

namespace accelvitals {
namespace {

/// What the daemon's own runs would not find again.
bool is_news_to_daemon(const Finding& finding) {
  if (finding.is_deferral() || finding.status == Status::skip || finding.status == Status::unknown) return false;
  return finding.condition == Condition::deep || finding.recovery == Recovery::repair ||
         (finding.status == Status::fail && (finding.is(reasons::driver_hung) || finding.is(reasons::driver_crashed)));
}

/// One request a device keeps each small, and a device's findings together.
void hand_over(const Records& records, const std::string& folder) {
  std::map<std::pair<std::string, std::string>, control::Request> requests;
  bool has_problem = false;
  for (const auto& record : records) {
    for (const auto& finding : record->saved.result->findings) {
      if (!is_news_to_daemon(finding)) continue;
      has_problem |= finding.is_problem();
      const control::Request empty{"results", {record->name}};
      requests.try_emplace({record->name, finding.key.device}, empty).first->second.findings.push_back(finding);
    }
  }
  for (const auto& [source, request] : requests) {
    const control::Answer answer = control::ask(folder, request, [] {});
    if (answer.outcome == control::Outcome::done) continue;
    if (has_problem)
      complain("no daemon has taken this result, so nothing will drain the node for it. " + answer.message);
    return;
  }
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
    hand_over(run.verdict.records(), *folder);
  return print_report(run.report, arguments);
}

}  // namespace accelvitals
