#include "daemon/cli/load_test.hpp"

#include <set>

#include "daemon/cli/progress.hpp"
#include "daemon/scheduling/probe_run.hpp"

namespace accelvitals {
namespace {

class LoadTest {
 public:
  LoadTest(Supervisor& supervisor, Verdict& verdict) : supervisor_(&supervisor), verdict_(&verdict) {}

  void make_load(ProbePlan plan, Duration length) {
    plan.load_time = length;
    makers_.insert(plan.name);
    start_run(*supervisor_, plan, *verdict_, [this, probe = plan.name](RunResult result) {
      makers_.erase(probe);
      add_to_first_result(probe, std::move(result));
    });
  }

  void watch(const ProbePlan& plan) {
    if (!watchers_.insert(plan.name).second) return;
    const auto clears = verdict_->record(plan.name)->saved.clears;
    start_run(*supervisor_, plan, *verdict_, [this, probe = plan.name, clears](RunResult result) {
      watchers_.erase(probe);
      add_what_the_load_showed(shown_[probe], result.findings);
      verdict_->absorb(probe, std::move(result), clears, supervisor_->moment());
    });
  }

  void take_unfinished_runs() {
    for (const auto& probe : makers_)
      add_to_first_result(probe, {.findings = supervisor_->found_so_far(probe), .complete = false});
  }

  [[nodiscard]] bool is_loaded() const { return !makers_.empty(); }
  [[nodiscard]] bool is_watching() const { return !watchers_.empty(); }

 private:
  void add_to_first_result(const std::string& probe, RunResult result) {
    const auto first = verdict_->record(probe);
    if (const auto& earlier = first->saved.result) {
      result.findings.insert(result.findings.begin(), earlier->findings.begin(), earlier->findings.end());
      result.complete &= earlier->complete;
      result.duration += earlier->duration;
      result.hardware = earlier->hardware;
    }
    append(result.metrics, first->metrics);
    verdict_->absorb(probe, std::move(result), {}, supervisor_->moment());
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

  Supervisor* supervisor_;
  Verdict* verdict_;
  std::set<std::string> makers_;  ///< Those that run now, as the next.
  std::set<std::string> watchers_;
  std::map<std::string, std::map<Key, Finding>> shown_;  ///< By probe.
};

}  // namespace

bool run_load_test(Session& session, const std::vector<ProbePlan>& plans, Duration length, Verdict& verdict) {
  Supervisor& supervisor = session.supervisor();
  LoadTest test(supervisor, verdict);
  const auto watch = [&] {
    for (const auto& plan : plans) {
      if (plan.load_role == LoadRole::watches) test.watch(plan);
    }
  };
  const auto wait_until = [&](auto has_ended) {
    supervisor.loop().run_until([&] { return has_ended() || session.interrupted(); });
  };

  const Progress progress(supervisor, true);
  for (const auto& plan : plans) {
    if (plan.load_role == LoadRole::makes) test.make_load(plan, length);
  }
  auto timer = supervisor.loop().every(std::clamp(length / 10, Duration(1000), Duration(5000)), watch);
  wait_until([&] { return !test.is_loaded(); });
  timer.reset();
  wait_until([&] { return !test.is_watching(); });
  watch();  // for what went wrong in the last moments
  wait_until([&] { return !test.is_watching(); });
  test.take_unfinished_runs();
  supervisor.shut_down();
  return !session.interrupted();
}

}  // namespace accelvitals
