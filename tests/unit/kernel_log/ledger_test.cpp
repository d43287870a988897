#include "kernel_log/judge/ledger.hpp"

#include <gtest/gtest.h>

#include "kernel_log/json.hpp"
#include "kernel_log/judge/log_clock.hpp"
#include "kernel_log/judge/recovery.hpp"

namespace accelvitals::kernel_log {
namespace {

using namespace std::chrono_literals;

constexpr LogClock ten_days_up{Instant(240h), 240h};

/// Whether a clear that was given `ago` ends a line with this stamp that is read now.
bool clear_ends(Duration stamp, Duration ago) {
  Ledger ledger;
  record(ledger,
         {.event = {Kind::xid, "0000:3b:00.0", 119, Severity::reset}, .dated = ten_days_up.for_ordering(stamp)});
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
  const Ledger ledger = migrate("1\t42\t7\tboot\n0\t119\t3\t2\t0\t500\t561000\t0\t0000:3b:00.0\t\tNVRM: Xid");
  EXPECT_EQ(json_text(ledger),
            R"({"boot":"boot","cursor":42,"entries":[["xid","0000:3b:00.0",119,"reset",2,"open",500,561000,0,"fresh",)"
            R"(false,"","NVRM: Xid",""]],"lost":7,"read_at":0,"started":0})");
}

TEST(KernelLogLedger, TakesNoReadingInTwice) {
  for (const bool began_anew : {false, true}) {
    const std::uint64_t sequence = began_anew ? 3 : 50;
    const Facts facts{.cursor = 42,
                      .began_anew = began_anew,
                      .reading = {.next = sequence + 1, .lost = 8},
                      .lines = {{.sequence = sequence, .text = "NVRM: Xid (PCI:0000:3b:00): 119, Timeout"}}};
    Ledger ledger{.boot = "boot", .cursor = 42};
    for (int round = 0; round < 2; ++round) {
      update(ledger, facts, {}, {.boot_id = "boot"});
      EXPECT_EQ(ledger.entries.at(0).count, 1U);
      EXPECT_EQ(ledger.lost, began_anew ? 0U : 8U);
      EXPECT_EQ(ledger.cursor, sequence + 1);
    }
  }
}

}  // namespace
}  // namespace accelvitals::kernel_log
