// The gpu probe's judgements that need minutes to pass.
#include <gtest/gtest.h>

#include <random>

#include "gpu/condition.hpp"
#include "gpu/links.hpp"

namespace accelvitals::gpu {
namespace {

using namespace std::chrono_literals;

/// Runs as the daemon makes them, with the state passed on as text.
class Runs : public testing::Test {
 protected:
  Runs() {
    gpu.address = "0000:19:00.0";
    gpu.slowdown_reasons = 0;
    gpu.pcie_width = 16;
    gpu.pcie_generation = 5;
    gpu.nvlinks.active = {0, 1};
    gpu.errors = {100, 0, 0, 0};
  }

  /// "reason:status" of a check, in a run this much later; empty for a plain pass. `last` is the finding.
  std::string after_wait(Duration wait, const char* check) {
    at += wait;
    History history = History::decode(state, boot);
    GpuHistory& own = history.gpus[gpu.address];
    own.advance(gpu, at);
    state = history.encode();
    Findings findings = judge_condition(gpu, own, at, 2min);
    append(findings, judge_links(gpu, {gpu}, {}, own, at));
    const auto finding = std::ranges::find(findings, gpu.key(check), &Finding::key);
    last = *finding;
    if (finding->is_deferral()) return finding->reason;
    return finding->reason.empty() ? "" : finding->reason + (finding->status == Status::fail ? ":fail" : ":warn");
  }

  Readings gpu;
  Finding last;
  std::string boot = "first";
  std::string state;
  Instant at{1h};
};

TEST_F(Runs, SlowdownCountsOnceItHasLastedTwoMinutes) {
  for (const auto& [bits, verdict] : {std::pair{0x48U, "thermal_slowdown:fail"},
                                      {0x20U, "thermal_slowdown:warn"},
                                      {0x88U, "power_brake:fail"},
                                      {0x8U, "power_brake:fail"},
                                      {0x4U, ""}}) {
    gpu.slowdown_reasons = bits;
    EXPECT_EQ(after_wait(1min, "slowdown"), bits == 0x4U ? "" : "not_run");
    EXPECT_EQ(after_wait(1min, "slowdown"), bits == 0x4U ? "" : "not_run");
    EXPECT_EQ(after_wait(1min, "slowdown"), verdict);
    gpu.slowdown_reasons = 0;
    EXPECT_EQ(after_wait(1min, "slowdown"), "");
  }
}

TEST_F(Runs, TwoSightingsFarApartAreNoLastingSlowdown) {
  gpu.slowdown_reasons = 0x48;
  EXPECT_EQ(after_wait(1min, "slowdown"), "not_run");
  EXPECT_EQ(after_wait(3h, "slowdown"), "not_run");
}

TEST_F(Runs, SlowdownUnderLoadIsDisprovedOnlyByAsLongUnderLoad) {
  const auto condition_after = [&](Count bits, Count utilization) {
    gpu.slowdown_reasons = bits;
    gpu.utilization = utilization;
    after_wait(1min, "slowdown");
    return last.condition;
  };
  condition_after(0x48, 99);
  condition_after(0x48, 0);
  EXPECT_EQ(condition_after(0x48, 0), Condition::load);
  EXPECT_EQ(last.status, Status::fail);
  for (const Count utilization : {0U, 0U, 0U, 99U, 99U, 20U, 99U, 99U})
    EXPECT_EQ(condition_after(0, utilization), Condition::routine);
  EXPECT_EQ(condition_after(0, 99), Condition::load);
  EXPECT_EQ(last.status, Status::pass);
}

TEST_F(Runs, AnErrorResetsNothing) {
  gpu.slowdown_reasons = 0x48;
  after_wait(1min, "slowdown");
  gpu.errors.nvlink_recoveries = 1;
  const Readings read = gpu;
  gpu.slowdown_reasons.reset();
  gpu.errors = {};
  gpu.unread = {{Topic::slowdown, "999"}, {Topic::pcie, "999"}, {Topic::nvlink_errors, "999"}};
  EXPECT_EQ(after_wait(1min, "slowdown"), "not_run");
  gpu = read;
  EXPECT_EQ(after_wait(1min, "slowdown"), "thermal_slowdown:fail");
  EXPECT_EQ(after_wait(1s, "nvlink"), "nvlink_errors:warn");
}

TEST_F(Runs, StateOfTheFirstReleaseOpens) {
  state = "1\tfirst\n0000:19:00.0\t3\t3600000\t3000000\t3000000\t100\t0\t0\t0\t3600000\t100\t0\t0\t0";
  gpu.slowdown_reasons = 0x48;
  gpu.errors.pcie_replays = 9000;
  EXPECT_EQ(after_wait(1s, "slowdown"), "thermal_slowdown:fail");
  EXPECT_EQ(after_wait(1s, "nvlink"), "nvlink_down:fail");
  EXPECT_EQ(after_wait(1s, "pcie"), "pcie_replays:warn");
}

TEST_F(Runs, ReplaysAreJudgedByTheirRate) {
  for (int minute = 0; minute < 30; ++minute) {
    *gpu.errors.pcie_replays += 31;
    EXPECT_EQ(after_wait(1min, "pcie"), "");
  }
  *gpu.errors.pcie_replays += 5000;
  EXPECT_EQ(after_wait(1min, "pcie"), "pcie_replays:warn");
  for (int minute = 0; minute < 9; ++minute) EXPECT_EQ(after_wait(1min, "pcie"), "pcie_replays:warn");
  for (int minute = 0; minute < 10; ++minute) after_wait(1min, "pcie");
  EXPECT_EQ(after_wait(1min, "pcie"), "");
}

TEST_F(Runs, AFewReplaysBetweenQuickRunsAndACounterResetAreNoFault) {
  after_wait(1min, "pcie");
  *gpu.errors.pcie_replays += 20;
  EXPECT_EQ(after_wait(1s, "pcie"), "");
  gpu.errors.pcie_replays = 3;
  EXPECT_EQ(after_wait(1s, "pcie"), "");
}

TEST_F(Runs, ChecksumErrorsWarnAboveAHundredASecond) {
  after_wait(1min, "nvlink");
  gpu.errors.nvlink_crc = 6000;
  EXPECT_EQ(after_wait(1min, "nvlink"), "");
  gpu.errors.nvlink_crc = 12'001;
  EXPECT_EQ(after_wait(1min, "nvlink"), "nvlink_errors:warn");
}

TEST_F(Runs, ARebootForgetsAllButTheNumberOfLinks) {
  gpu.slowdown_reasons = 0x48;
  after_wait(1min, "slowdown");
  boot = "second";
  gpu.nvlinks = {{0}, {1}};
  EXPECT_EQ(after_wait(5min, "slowdown"), "not_run");
  EXPECT_EQ(after_wait(1s, "nvlink"), "nvlink_down:fail");
}

TEST_F(Runs, DamagedStateIsRewrittenWhole) {
  std::mt19937 random(7);
  for (int round = 0; round < 2000; ++round) {
    after_wait(1min, "pcie");
    EXPECT_EQ(History::decode(state, boot).encode(), state);
    state[random() % state.size()] = "\t\n-9x"[random() % 5];
    if (round % 10 == 0) state.resize(random() % state.size());
  }
}

}  // namespace
}  // namespace accelvitals::gpu
