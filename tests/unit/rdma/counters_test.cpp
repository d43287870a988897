#include "rdma_link/counters.hpp"

#include <gtest/gtest.h>

#include "tests/unit/mutations.hpp"
#include "tests/unit/scratch_tree.hpp"

namespace accelvitals::rdma {
namespace {

using namespace std::chrono_literals;

/// One InfiniBand port on a clock of the test's own. Its memory is stored and read back between runs.
class Counters : public testing::Test {
 protected:
  Counters() {
    for (const CounterRule& rule : counter_rules()) limits_.most.push_back(parse_decimal(rule.limit).value());
  }

  void set(const std::string& counter, const std::string& value) {
    tree_.write(port_.folder() + "/counters/" + counter, value + "\n");
  }
  /// The reasons of the problems at that time.
  std::string problems_at(Duration time) {
    Memory memory = Memory::decode(state_);
    PortMemory& port = memory.ports["slot"];
    const auto readings = take_readings(NodeFiles(tree_.root()), port_, port, limits_, Instant(100h + time));
    state_ = memory.encode();
    Strings reasons;
    for (const Finding& finding : judge_counters(port_, port, readings, limits_)) {
      if (finding.is_problem()) reasons.push_back(finding.reason);
    }
    return join(reasons);
  }
  std::string after_setting(const std::string& counter, std::uint64_t value, Duration time) {
    set(counter, std::to_string(value));
    return problems_at(time);
  }

  ScratchTree tree_;
  Port port_{"mlx5_0", 1, Transport::infiniband, PortState::active, PhysicalState::link_up, 400, {}};
  Limits limits_;
  std::string state_;
};

TEST_F(Counters, ThreeDropsFailUntilAQuietHour) {
  EXPECT_EQ(after_setting("link_downed", 7, 0min), "");
  EXPECT_EQ(after_setting("link_downed", 8, 1min), "");
  EXPECT_EQ(after_setting("link_downed", 9, 30min), "");
  EXPECT_EQ(after_setting("link_downed", 10, 60min), "link_flapping");
  EXPECT_EQ(after_setting("link_downed", 11, 119min), "link_flapping");
  EXPECT_EQ(problems_at(178min), "link_flapping");
  EXPECT_EQ(problems_at(179min), "");
}

TEST_F(Counters, DropsThatAreFarApartNeverFail) {
  for (unsigned drop = 0; drop < 20; ++drop) EXPECT_EQ(after_setting("link_downed", drop, drop * 31min), "");
}

TEST_F(Counters, ARiseOverALongGapIsAveraged) {
  after_setting("symbol_error", 0, 0h);
  EXPECT_EQ(after_setting("symbol_error", 1000, 10h), "");
  EXPECT_EQ(after_setting("symbol_error", 3000, 20h), "symbol_errors");
}

TEST_F(Counters, ATrickleAddsUpWithinTheWindowOnly) {
  for (unsigned minute = 0; minute < 200; ++minute)
    ASSERT_EQ(after_setting("symbol_error", 2 * minute, minute * 1min), "");
  std::string last;
  for (unsigned minute = 0; minute < 60; ++minute)
    last = after_setting("symbol_error", 400 + 3 * minute, 200min + minute * 1min);
  EXPECT_EQ(last, "symbol_errors");
}

TEST_F(Counters, AResetIsNoRiseAndCountingGoesOn) {
  after_setting("symbol_error", 60'000, 0min);
  EXPECT_EQ(after_setting("symbol_error", 500, 1min), "");
  EXPECT_EQ(after_setting("symbol_error", 621, 2min), "symbol_errors");
}

TEST_F(Counters, RatesWarnAboveTheirLimit) {
  after_setting("port_rcv_errors", 0, 0s);
  EXPECT_EQ(after_setting("port_rcv_errors", 300, 30s), "");
  EXPECT_EQ(after_setting("port_rcv_errors", 630, 60s), "link_errors");
  EXPECT_EQ(after_setting("port_rcv_errors", 700, 50min), "link_errors");
  EXPECT_EQ(after_setting("port_rcv_errors", 800, 61min), "");
}

TEST_F(Counters, OneThatWasUnreadableStartsAfresh) {
  after_setting("symbol_error", 0, 0min);
  set("symbol_error", "N/A (no PMA)");
  EXPECT_EQ(problems_at(1min), "");
  EXPECT_EQ(after_setting("symbol_error", 65'535, 2min), "") << "it is not read for a while";
  EXPECT_EQ(problems_at(12min), "counter_saturated");
}

TEST_F(Counters, TimeInWhichOneIsUnreadableIsNoQuietTime) {
  after_setting("symbol_error", 0, 0min);
  EXPECT_EQ(after_setting("symbol_error", 500, 1min), "symbol_errors");
  set("symbol_error", "N/A (no PMA)");
  for (const Duration time : {2min, 70min, 140min}) EXPECT_EQ(problems_at(time), "symbol_errors");
  EXPECT_EQ(after_setting("symbol_error", 500, 151min), "symbol_errors");
  EXPECT_EQ(problems_at(201min), "");
}

TEST_F(Counters, OneThatIsStuckShowsNoQuietTimeUntilItIsReset) {
  after_setting("symbol_error", 0, 0min);
  after_setting("symbol_error", 65'535, 1min);
  EXPECT_EQ(problems_at(90min), "symbol_errors, counter_saturated");
  after_setting("symbol_error", 0, 91min);
  EXPECT_EQ(problems_at(151min), "");
}

TEST_F(Counters, DropsThatOnlyTheStateShowsEndByTheState) {
  set("link_downed", "N/A (no PMA)");
  for (int minute = 0; minute < 6; ++minute) {
    port_.state = minute % 2 == 0 ? PortState::active : PortState::down;
    problems_at(minute * 1min);
  }
  port_.state = PortState::active;
  EXPECT_EQ(problems_at(6min), "link_flapping");
  EXPECT_EQ(problems_at(66min), "");
}

TEST_F(Counters, ErrorsWhileALinkTrainsDoNotCount) {
  port_.state = PortState::down;
  after_setting("symbol_error", 0, 0min);
  port_.state = PortState::active;
  EXPECT_EQ(after_setting("symbol_error", 5000, 1min), "");
  EXPECT_EQ(after_setting("symbol_error", 5121, 2min), "symbol_errors");
}

TEST_F(Counters, DamagedStateIsSurvived) {
  after_setting("symbol_error", 0, 0min);
  after_setting("symbol_error", 200, 1min);
  for_each_mutation(std::string(state_), [&](const std::string& damaged) {
    state_ = damaged;
    problems_at(2min);
    ASSERT_EQ(Memory::decode(state_).ports.at("slot").counters.at("symbol_error").value.value_or(200), 200U);
  });
}

TEST(RdmaMemory, TheLargestFitsInAProbesState) {
  Memory memory;
  const Instant late(24h * 365);
  for (std::size_t port = 0; port < 80; ++port) {
    for (const CounterRule& rule : counter_rules()) {
      memory.ports[std::to_string(port)].counters[rule.metric] = {
          rule.file, UINT32_MAX, late, late, std::vector<Rise>(8, {late, 65'535}), 1, late};
    }
  }
  EXPECT_LT(memory.encode().size(), 256U << 10U);
}

}  // namespace
}  // namespace accelvitals::rdma
