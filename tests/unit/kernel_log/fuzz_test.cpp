// Seeded mutations of real lines and of saved state, through everything that reads them.
#include <gtest/gtest.h>

#include <random>
#include <set>

#include "kernel_log/judge.hpp"
#include "kernel_log/recovery.hpp"

namespace accelvitals::kernel_log {
namespace {

std::string mutated(std::string value, std::mt19937& random) {
  const Strings inserts{",", ";", ":", "\t", "\\x", "\\x0a", "\xff", "-", "99999999999999999999", "name=", "): ", "9"};
  for (auto edits = random() % 3; edits > 0; --edits) {
    const std::size_t at = random() % (value.size() + 1);
    value.replace(at, random() % 4, random() % 2 == 0 ? inserts[random() % inserts.size()] : "");
  }
  return value;
}

Ledger ledger_of_mutated_lines(std::mt19937& random) {
  const Strings lines{
      "NVRM: Xid (PCI:0000:3b:00): 119, pid=7, name=python3, Timeout waiting for RPC from GSP!",
      "NVRM: Xid (PCI:0000:3b:00 GPU-I:05): 94, pid=7, Contained",
      "NVRM: Xid (PCI:0000:3b:00): 154, GPU recovery action changed from 0x1 (GPU Reset Required) to 0x0 (None)",
      "NVRM: The NVIDIA GPU 0000:5e:00.0\\x0aNVRM: fallen off the bus and is not responding to commands.",
      "NVRM: GPU 0000:3b:00.0: RmInitAdapter failed! (0x62:0x65:1792)",
      "NVRM: loading NVIDIA UNIX x86_64 Kernel Module  550.90.07",
      "nvidia-nvswitch3: SXid (PCI:0000:04:00.0): 20034, Fatal, Link 30 LTSSM Fault Up",
      "mlx5_core 0000:5c:00.0: poll_health:819:(pid 0): Fatal error 1 detected"};
  Ledger ledger;
  EventParser parser;
  for (int count = 0; count < 50; ++count) {
    const auto message = parse_kernel_message(mutated("3,17,1000000,-;" + lines[random() % lines.size()], random));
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

TEST(KernelLogFuzz, AnyLinesGiveDistinctFindingsAndAStateThatReadsBack) {
  std::mt19937 random(6);
  for (int round = 0; round < 300; ++round) {
    Facts facts;
    facts.ledger = ledger_of_mutated_lines(random);
    ASSERT_FALSE(facts.ledger.entries.empty());
    ASSERT_EQ(Ledger::decode(facts.ledger.encode()).encode(), facts.ledger.encode());
    std::set<Key> keys;
    for (const Finding& finding : judge(facts, {})) {
      ASSERT_TRUE(keys.insert(finding.key).second) << finding.message;
      ASSERT_TRUE(!finding.is_problem() || !finding.fix.empty()) << finding.message;
    }
  }
}

TEST(KernelLogFuzz, DamagedStateIsKeptWholeOrDropped) {
  std::mt19937 random(7);
  const Ledger saved = ledger_of_mutated_lines(random);
  for (int round = 0; round < 3000; ++round) {
    Facts facts;
    facts.ledger = Ledger::decode(mutated(saved.encode(), random));
    const std::size_t kept = facts.ledger.entries.size();
    ASSERT_TRUE(kept == 0 || kept == saved.entries.size()) << kept;
    ASSERT_FALSE(judge(facts, {}).empty());
  }
}

}  // namespace
}  // namespace accelvitals::kernel_log
