// Seeded mutations of real lines and of saved state, through everything that reads them.
#include <gtest/gtest.h>

#include <set>

#include "kernel_log/judge.hpp"
#include "kernel_log/recovery.hpp"
#include "tests/unit/mutations.hpp"

namespace accelvitals::kernel_log {
namespace {

constexpr const char* real_log = R"(3,1,100,-;NVRM: Xid (PCI:0000:3b:00): 119, pid=7, name=python3, Timeout
3,2,200,-;NVRM: Xid (PCI:0000:3b:00): 154, GPU recovery action changed from 0x1 (GPU Reset Required) to 0x0 (None)
3,3,300,-;NVRM: Xid (PCI:0000:3b:00 GPU-I:05): 94, pid=7, Contained
3,4,400,-;NVRM: The NVIDIA GPU 0000:5e:00.0\x0aNVRM: fallen off the bus and is not responding to commands.
3,5,500,-;NVRM: GPU 0000:3b:00.0: RmInitAdapter failed! (0x62:0x65:1792)
3,6,600,-;NVRM: loading NVIDIA UNIX x86_64 Kernel Module  550.90.07
3,7,700,-;nvidia-nvswitch3: SXid (PCI:0000:04:00.0): 20034, Fatal, Link 30 LTSSM Fault Up
3,8,800,-;mlx5_core 0000:5c:00.0: poll_health:819:(pid 0): Fatal error 1 detected)";

Ledger ledger_of(const std::string& log) {
  Ledger ledger;
  EventParser parser;
  for (const auto& line : split(log, '\n')) {
    const auto message = parse_kernel_message(line);
    const auto event = message ? parser.parse(message->text) : std::nullopt;
    if (!event) continue;
    if (is_fault(event->kind) && !event->lifted) {
      ledger.record({.event = *event, .line = printable(message->text, Ledger::line_limit)});
    } else {
      note_recovery(ledger, *event, Instant());
    }
  }
  return ledger;
}

Findings findings_of(const Ledger& ledger) {
  Facts facts;
  facts.ledger = ledger;
  return judge(facts, {});
}

TEST(KernelLogFuzz, AnyLogGivesDistinctFindingsAndAStateThatReadsBack) {
  ASSERT_EQ(ledger_of(real_log).entries.size(), 6U);
  for_each_mutation(real_log, [](const std::string& log) {
    const Ledger ledger = ledger_of(log);
    ASSERT_EQ(Ledger::decode(ledger.encode()).encode(), ledger.encode());
    std::set<Key> keys;
    for (const Finding& finding : findings_of(ledger)) ASSERT_TRUE(keys.insert(finding.key).second) << log;
  });
}

TEST(KernelLogFuzz, WhatIsKeptOfDamagedStateCanBeJudged) {
  for_each_mutation(ledger_of(real_log).encode(), [](const std::string& state) {
    for (const Finding& finding : findings_of(Ledger::decode(state))) {
      ASSERT_TRUE(!finding.is_problem() || !finding.fix.empty()) << state;
    }
  });
}

}  // namespace
}  // namespace accelvitals::kernel_log
