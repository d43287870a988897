#include "daemon/cli/run_once.hpp"

#include "daemon/cli/progress.hpp"
#include "daemon/scheduling/probe_run.hpp"

namespace accelvitals {

SingleRun run_once(Session& session, Runner& runner, const std::vector<ProbePlan>& plans, Verdict verdict) {
  const Instant started = runner.moment().at;
  verdict.plan(traits_of(plans), started);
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

  // The stages of a long run are worth keeping, and many nodes may share its terminal.
  const bool is_long = std::ranges::any_of(plans, [](const ProbePlan& plan) { return plan.load_time > Duration(0); });
  const Progress progress(session.supervisor(), is_long);
  for (const auto& plan : plans) run(plan);
  wait();
  // What the other probes have just shown to work may end a held fault.
  for (const auto& plan : plans) {
    if (verdict.record(plan.name)->has_problem() && !followed_outcomes(plan, verdict.records()).empty()) run(plan);
  }
  wait();
  session.supervisor().shut_down();
  if (awaited != 0) throw std::runtime_error("interrupted");
  // Judged as of the start, so that a quick probe's result does not go stale while a slow one runs.
  return {verdict.report({started, runner.moment().wall}), verdict};
}

}  // namespace accelvitals
