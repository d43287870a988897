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

  /// "reason:status" of a check, in a run this much later; empty for a plain pass.
  std::string after_wait(Duration wait, const char* check) {
    at += wait;
    History history = History::decode(state, boot);
    GpuHistory& own = history.gpus[gpu.address];
    own.advance(gpu, at);
    state = history.encode();
    Findings findings = judge_condition(gpu, own, at);
    append(findings, judge_links(gpu, {gpu}, {}, own, at));
    const auto finding = std::ranges::find(findings, gpu.key(check), &Finding::key);
    return finding->reason.empty() ? "" : finding->reason + (finding->status == Status::fail ? ":fail" : ":warn");
  }

  Readings gpu;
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
    EXPECT_EQ(after_wait(1min, "slowdown"), "");
    EXPECT_EQ(after_wait(1min, "slowdown"), "");
    EXPECT_EQ(after_wait(1min, "slowdown"), verdict);
    gpu.slowdown_reasons = 0;
    EXPECT_EQ(after_wait(1min, "slowdown"), "");
  }
}

TEST_F(Runs, TwoSightingsFarApartAreNoLastingSlowdown) {
  gpu.slowdown_reasons = 0x48;
  EXPECT_EQ(after_wait(1min, "slowdown"), "");
  EXPECT_EQ(after_wait(3h, "slowdown"), "");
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
  EXPECT_EQ(after_wait(5min, "slowdown"), "");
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
