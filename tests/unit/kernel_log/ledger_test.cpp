#include <gtest/gtest.h>

#include "kernel_log/log_clock.hpp"
#include "kernel_log/recovery.hpp"

namespace accelvitals::kernel_log {
namespace {

using namespace std::chrono_literals;

constexpr LogClock ten_days_up{Instant(240h), 240h};

/// Whether a clear that was given `ago` ends a line with this stamp that is read now.
bool clear_ends(Duration stamp, Duration ago) {
  Ledger ledger;
  ledger.record({.event = {Kind::xid, "0000:3b:00.0", 119, Gravity::reset}, .dated = ten_days_up.for_ordering(stamp)});
  note_clear(ledger, {"", ten_days_up.present - ago});
  return ledger.entries.front().phase == Phase::over;
}

TEST(KernelLogClear, EndsOnlyWhatCameBeforeIt) {
  EXPECT_TRUE(clear_ends(240h - 300ms, 200ms));
  EXPECT_FALSE(clear_ends(240h - 100ms, 200ms));
  EXPECT_FALSE(clear_ends(240h + 10ms, 200ms));
  EXPECT_TRUE(clear_ends(238h, 1h));
}

TEST(KernelLogClear, DriftHidesNoLineFromAClearThatIsReadAtOnce) {
  EXPECT_TRUE(clear_ends(240h - 5min, 200ms));
  EXPECT_TRUE(clear_ends(240h + 5min, 200ms));
}

TEST(KernelLogClear, OneThatWaitedSparesWhatDriftMayHavePutBeforeIt) {
  EXPECT_FALSE(clear_ends(240h - 5min, 2min));
  EXPECT_FALSE(clear_ends(240h + 5min, 2min));
}

TEST(KernelLogClear, OneFromAnEarlierBootEndsNothing) { EXPECT_FALSE(clear_ends(0s, 240h)); }

TEST(KernelLogLedger, ThatOfTheFirstReleaseOpensWhole) {
  const Ledger ledger = Ledger::decode("1\t42\t7\tboot\n0\t119\t3\t2\t0\t500\t561000\t0\t0000:3b:00.0\t\tNVRM: Xid");
  EXPECT_FALSE(ledger.is_new());
  EXPECT_EQ(ledger.encode(), "1\t42\t7\tboot\t0\t0\n0\t119\t3\t2\t0\t500\t561000\t0\t0000:3b:00.0\t\tNVRM: Xid\t0\t0");
}

}  // namespace
}  // namespace accelvitals::kernel_log
