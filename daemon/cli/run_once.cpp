#include "daemon/cli/run_once.hpp"

#include "base/format.hpp"
#include "daemon/cli/progress.hpp"
#include "daemon/reasons.hpp"
#include "daemon/scheduling/probe_run.hpp"

namespace accelvitals {

namespace {

RunResult left_out_for(const Pause& pause, const std::string& probe) {
  return {.findings = {found(reasons::paused, {"run"},
                             text("The {} probe did not run, since the daemon is paused until {}.", probe,
                                  time_text(pause.until)),
                             "Run `accelvitals resume` when the reset or the upgrade is done, and check again.")
                           .as(Status::unknown)},
          .complete = false};
}

}  // namespace

bool run_each(Session& session, Runner& runner, const std::vector<ProbePlan>& plans, Verdict& verdict,
              HandOver& hand_over) {
  verdict.plan(traits_of(plans), runner.moment().at);
  std::size_t awaited = 0;
  const auto run = [&](const ProbePlan& plan) {
    if (plan.on_demand) return;
    if (const auto& pause = session.daemon_pause(); pause && plan.may_open_devices())
      return verdict.absorb(plan.name, left_out_for(*pause, plan.name), runner.moment());
    ++awaited;
    const auto done = [&](RunResult result) {
      verdict.absorb(plan.name, std::move(result), runner.moment());
      --awaited;
    };
    start_run(runner, plan, verdict, {hand_over.failures_of(plan.name, verdict), done});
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
  if (awaited == 0) return true;
  session.supervisor().shut_down();
  return false;
}

Report final_report(Session& session, const Verdict& verdict, Moment started) {
  session.supervisor().shut_down();
  return verdict.report(started);
}

SingleRun run_once(Session& session, Runner& runner, const std::vector<ProbePlan>& plans, Verdict verdict) {
  HandOver hand_over(session.daemon_folder());
  return run_once(session, runner, plans, std::move(verdict), hand_over);
}

SingleRun run_once(Session& session, Runner& runner, const std::vector<ProbePlan>& plans, Verdict verdict,
                   HandOver& hand_over) {
  const Instant started = runner.moment().at;
  if (!run_each(session, runner, plans, verdict, hand_over)) throw std::runtime_error("interrupted");
  return {final_report(session, verdict, {started, runner.moment().wall}), verdict};
}

}  // namespace accelvitals
