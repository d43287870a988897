#include <gtest/gtest.h>

#include <random>

#include "daemon/http/routes.hpp"
#include "daemon/scheduling/wake_gate.hpp"
#include "exporters/json.hpp"

namespace accelvitals {
namespace {

using namespace std::chrono_literals;

constexpr Instant start(24h);
constexpr Instant far_off(48h);

ProbePlan plan_with(const std::string& driver, Duration interval = 1min, Duration timeout = 10s) {
  ProbePlan plan;
  plan.driver = driver;
  plan.interval = interval;
  plan.timeout = timeout;
  return plan;
}

/// The moments of the runs that an event every 10 ms causes.
std::vector<Instant> runs_in_storm(WakeGate gate, std::uint32_t event, Duration length) {
  std::vector<Instant> runs;
  for (Instant at = start; at < start + length; at += 10ms) {
    gate.note(event, at);
    if (gate.next_run(far_off) > at) continue;
    gate.note_run(at);
    runs.push_back(at);
  }
  return runs;
}

TEST(WakeGate, OneEventIsActedOnWithinHalfASecond) {
  for (const char* driver : {"", "nvidia"}) {
    for (const std::uint32_t event : {AV_EVENT_SOFTWARE, AV_EVENT_DEVICE, AV_EVENT_LINK, AV_EVENT_KERNEL_LOG}) {
      WakeGate gate(plan_with(driver));
      gate.note(event, start);
      EXPECT_LT(gate.next_run(far_off), start + 500ms);
      gate.note_run(start + 500ms);
      EXPECT_EQ(gate.next_run(far_off), far_off);
    }
  }
}

TEST(WakeGate, InstallPutsOffTheTimerButNotAKernelLine) {
  WakeGate gate(plan_with(""));
  gate.note(AV_EVENT_SOFTWARE, start);
  gate.note(AV_EVENT_KERNEL_LOG, start + 1s);
  gate.note(AV_EVENT_SOFTWARE, start + 2s);
  EXPECT_LT(gate.next_run(far_off), start + 2s);
  gate.note_run(start + 2s);
  gate.note(AV_EVENT_SOFTWARE, start + 3s);
  EXPECT_GT(gate.next_run(start), start + 3s);
  EXPECT_TRUE(runs_in_storm(WakeGate(plan_with("")), AV_EVENT_SOFTWARE, 4s).empty());
}

TEST(WakeGate, EndlessInstallLetsNoResultGoStale) {
  EXPECT_GE(runs_in_storm(WakeGate(plan_with("", 1s, 1s)), AV_EVENT_SOFTWARE, 4s).size(), 3U);
}

TEST(WakeGate, StormIsRateLimited) {
  const auto runs = runs_in_storm(WakeGate(plan_with("")), AV_EVENT_KERNEL_LOG, 60s);
  EXPECT_LT(runs.size(), 100U);
  for (std::size_t index = 1; index < runs.size(); ++index) EXPECT_LT(runs[index] - runs[index - 1], 1s);
  EXPECT_LE(runs_in_storm(WakeGate(plan_with("rdma")), AV_EVENT_LINK, 10min).size(), 46U);
}

Verdict random_verdict(std::mt19937& random) {
  const auto below = [&](unsigned limit) { return static_cast<int>(random() % limit); };
  std::vector<ProbeTraits> probes;
  for (int probe = below(4); probe >= 0; --probe)
    probes.push_back({"p" + std::to_string(probe), below(4) != 0, {"p" + std::to_string(below(4))}, false, 1min});
  Verdict verdict;
  verdict.plan(probes, start);
  for (const auto& probe : probes) {
    RunResult run;
    for (int count = below(5); count > 0; --count) {
      run.findings.push_back({{"c" + std::to_string(below(3)), below(2) == 0 ? "" : "d" + std::to_string(below(2))},
                              static_cast<Status>(below(5) - 1),
                              "r" + std::to_string(below(100)),
                              static_cast<Action>(below(7)),
                              static_cast<Layer>(below(7)),
                              static_cast<Role>(below(5)),
                              "Words."});
    }
    verdict.absorb(probe.name, run, {start, {}});
  }
  return verdict;
}

TEST(Verdict, NodeIsItsWorstProbeAndTheCauseIsOfThatStatus) {
  std::mt19937 random(1);
  for (int round = 0; round < 1000; ++round) {
    const Report report = random_verdict(random).report({start, {}});
    Status worst = Status::skip;
    for (const auto& probe : report.probes)
      worst = std::max(worst, probe.required ? probe.status : std::min(probe.status, Status::warn));
    ASSERT_EQ(report.status, worst == Status::skip ? Status::warn : worst) << to_json(report);
    ASSERT_EQ(report.cause.has_value(), report.status != Status::pass);
    ASSERT_TRUE(!report.cause || report.cause->status >= report.status);
    const auto all = report.all_findings();
    for (const auto* finding : all) {
      const auto is_its_cause = [&](auto* other) { return other->reason == finding->caused_by && other->is_problem(); };
      ASSERT_TRUE(finding->caused_by.empty() || std::ranges::any_of(all, is_its_cause));
    }
    ASSERT_EQ(to_json(report_from_json(to_json(report))), to_json(report));
  }
}

TEST(Routes, RenderOnceAndJudgeAgeWithoutTheMainThread) {
  Snapshot snapshot;
  snapshot.verdict.plan({{.name = "one", .lifetime = 1min}}, start);
  snapshot.verdict.absorb("one", {.findings = {passed({"main"}, "Fine.")}}, {start, {}});
  Board board;
  board.post(snapshot);
  board.beat(start);
  http::Routes routes(board);

  const auto metrics = routes.answer({"/metrics"}, start);
  EXPECT_EQ(routes.answer({"/metrics?nocache=1"}, start + 59s), metrics);
  EXPECT_EQ(routes.answer({"/livez"}, start + 10s)->code, 200);
  EXPECT_EQ(routes.answer({"/readyz"}, start + 59s)->body, "pass\n");
  EXPECT_EQ(routes.answer({"/readyz"}, start + 60s)->body, "unknown: stale (one)\n");
  EXPECT_EQ(routes.answer({"/livez"}, start + 60s)->code, 503);
}

}  // namespace
}  // namespace accelvitals
