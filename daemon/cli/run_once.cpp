#include "daemon/cli/run_once.hpp"

#include "daemon/cli/progress.hpp"
#include "daemon/scheduling/probe_run.hpp"

namespace accelvitals {

void run_each(Session& session, Runner& runner, const std::vector<ProbePlan>& plans, Verdict& verdict) {
  verdict.plan(traits_of(plans), runner.moment().at);
  std::size_t awaited = 0;
  const auto run = [&](const ProbePlan& plan) {
    if (plan.on_demand) return;
    ++awaited;
    start_run(runner, plan, verdict, [&, cleared = verdict.record(plan.name)->saved.clears](RunResult result) {
      verdict.absorb(plan.name, std::move(result), cleared, runner.moment());
      --awaited;
    });
  };
  const auto wait = [&] {
    session.supervisor().loop().run_until([&] { return awaited == 0 || session.interrupted(); });
  };

  const bool is_long = std::ranges::any_of(plans, [](const ProbePlan& plan) { return plan.load_time > Duration(0); });
  const Progress progress(session.supervisor(), is_long);
  for (const auto& plan : plans) run(plan);
  wait();
  // What the other probes have just shown to work may end a held fault.
  for (const auto& plan : plans) {
    if (verdict.record(plan.name)->has_problem() && !followed_outcomes(plan, verdict.records()).empty()) run(plan);
  }
  wait();
  if (awaited == 0) return;
  session.supervisor().shut_down();
  throw std::runtime_error("interrupted");
}

Report final_report(Session& session, const Verdict& verdict, Moment started) {
  session.supervisor().shut_down();
  return verdict.report(started);
}

SingleRun run_once(Session& session, Runner& runner, const std::vector<ProbePlan>& plans, Verdict verdict) {
  const Instant started = runner.moment().at;
  run_each(session, runner, plans, verdict);
  return {final_report(session, verdict, {started, runner.moment().wall}), verdict};
}

}  // namespace accelvitals
