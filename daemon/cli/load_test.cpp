#include "daemon/cli/load_test.hpp"

#include <set>

#include "daemon/cli/progress.hpp"
#include "daemon/scheduling/probe_run.hpp"

namespace accelvitals {
namespace {

class LoadTest {
 public:
  LoadTest(Runner& runner, Verdict& verdict, HandOver& hand_over)
      : runner_(&runner), verdict_(&verdict), hand_over_(&hand_over) {}

  void make_load(const std::vector<ProbePlan>& plans, Duration length) {
    for (ProbePlan plan : plans) {
      if (plan.load_role != LoadRole::makes) continue;
      plan.load_time = length;
      makers_.insert(plan.name);
      start(plan, [this, probe = plan.name](RunResult result) {
        makers_.erase(probe);
        add_to_first_result(probe, std::move(result));
      });
    }
  }

  void watch(const ProbePlan& plan) {
    if (!watchers_.insert(plan.name).second) return;
    start(plan, [this, probe = plan.name](RunResult result) {
      watchers_.erase(probe);
      add_what_the_load_showed(shown_[probe], result.findings);
      verdict_->absorb(probe, std::move(result), runner_->moment());
    });
  }

  [[nodiscard]] bool is_loaded() const { return !makers_.empty(); }
  [[nodiscard]] bool is_watching() const { return !watchers_.empty(); }

 private:
  void start(const ProbePlan& plan, std::function<void(RunResult)> done) {
    start_run(*runner_, plan, *verdict_, {hand_over_->failures_of(plan.name, *verdict_), std::move(done)});
  }

  void add_to_first_result(const std::string& probe, RunResult result) {
    const auto first = verdict_->record(probe);
    if (const auto& earlier = first->saved.result) {
      result.findings.insert(result.findings.begin(), earlier->findings.begin(), earlier->findings.end());
      result.complete &= earlier->complete;
      result.duration += earlier->duration;
      result.hardware = earlier->hardware;
    }
    append(result.metrics, first->metrics);
    verdict_->absorb(probe, std::move(result), runner_->moment());
  }

  /// A device is idle again in the last run. So a problem stays, and a pass under load stays while the check passes.
  static void add_what_the_load_showed(std::map<Key, Finding>& shown, Findings& findings) {
    for (const Finding& finding : findings) {
      const auto earlier = shown.find(finding.key);
      const Status worst = earlier != shown.end() ? earlier->second.status : Status::skip;
      const bool is_evidence =
          finding.status == Status::pass
              ? finding.condition == Condition::load
              : finding.is_problem() && finding.status != Status::unknown && !finding.is_deferral();
      if (is_evidence && finding.status >= worst) {
        shown[finding.key] = finding;
      } else if (worst == Status::pass && finding.status != Status::pass) {
        shown.erase(earlier);
      }
    }
    for (const auto& [key, finding] : shown) {
      const auto latest = std::ranges::find(findings, key, &Finding::key);
      if (latest == findings.end()) {
        findings.push_back(finding);
      } else if (latest->status <= finding.status) {
        *latest = finding;
      }
    }
  }

  Runner* runner_;
  Verdict* verdict_;
  HandOver* hand_over_;
  std::set<std::string> makers_;  ///< Those that run now, as the next.
  std::set<std::string> watchers_;
  std::map<std::string, std::map<Key, Finding>> shown_;  ///< By probe.
};

}  // namespace

bool run_load_test(Session& session, Runner& runner, const std::vector<ProbePlan>& plans, LoadPace pace,
                   Verdict& verdict, HandOver& hand_over) {
  Supervisor& supervisor = session.supervisor();
  LoadTest test(runner, verdict, hand_over);
  bool is_paused = false;
  const auto must_stop = [&] { return is_paused || session.interrupted(); };
  Instant next_watch{};
  const auto watch = [&] {
    is_paused = session.is_daemon_paused_now();
    if (must_stop() || (test.is_loaded() && now() < next_watch)) return;
    next_watch = now() + pace.least_between_watches;
    for (const auto& plan : plans) {
      if (plan.load_role == LoadRole::watches) test.watch(plan);
    }
  };
  const auto wait_until = [&](auto has_ended) {
    supervisor.loop().run_until([&] { return has_ended() || must_stop(); });
  };

  const Progress progress(supervisor, true);
  test.make_load(plans, pace.length);
  auto timer = supervisor.loop().every(std::clamp(pace.length / 10, Duration(1000), Duration(5000)), watch);
  wait_until([&] { return !test.is_loaded(); });
  timer.reset();
  wait_until([&] { return !test.is_watching(); });
  watch();  // for what went wrong in the last moments
  wait_until([&] { return !test.is_watching(); });
  supervisor.shut_down();
  return !must_stop();
}

void replay_load_test(Session& session, Runner& runner, const std::vector<ProbePlan>& plans, Duration length,
                      const std::map<std::string, int>& watches, Verdict& verdict) {
  HandOver to_nobody(std::nullopt);
  LoadTest test(runner, verdict, to_nobody);
  const auto wait = [&] {
    session.supervisor().loop().run_until([&] { return !test.is_loaded() && !test.is_watching(); });
  };
  test.make_load(plans, length);
  wait();
  for (const auto& plan : plans) {
    const auto count = watches.find(plan.name);
    if (plan.load_role != LoadRole::watches || count == watches.end()) continue;
    for (int run = 0; run < count->second; ++run) {
      test.watch(plan);
      wait();
    }
  }
}

}  // namespace accelvitals
