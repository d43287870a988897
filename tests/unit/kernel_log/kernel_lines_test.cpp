// Each row of the table, through the parser and the judge.
#include <gtest/gtest.h>

#include <set>

#include "base/format.hpp"
#include "kernel_log/judge/event.hpp"
#include "kernel_log/judge/judge.hpp"

namespace accelvitals::kernel_log {
namespace {

std::string line_with(const Wording& wording) {
  constexpr std::array starts{"mlx5_core 0000:5c:00.0: ", "efa 0000:5c:00.0: ", "nvidia 0000:5c:00.0: ",
                              "NVRM: nvCheckOk: ", "nvidia-peermem "};
  return starts.at(static_cast<std::size_t>(wording.source)) + std::string(wording.words);
}

TEST(KernelLines, NoRowHidesAnother) {
  std::set<Kind> kinds;
  for (const KernelLine& row : kernel_lines()) {
    EXPECT_TRUE(kinds.insert(row.kind).second) << row.kind.name;
    for (const Wording& wording : row.wordings)
      EXPECT_EQ(parse_event({.text = line_with(wording)}).value_or(Event()).kind, row.kind) << wording.words;
  }
}

TEST(KernelLines, EachFaultWakesTheProbeAndHasItsReasonAndFix) {
  for (const KernelLine& row : kernel_lines()) {
    for (const Wording& wording : row.is_fault() ? row.wordings : std::vector<Wording>()) {
      const std::string line = line_with(wording);
      SCOPED_TRACE(line);
      EXPECT_TRUE(std::ranges::any_of(words(wake_words()), [&](const auto& word) { return contains(line, word); }));
      if (wording.severity == Severity::harmless) continue;
      LogPlace place;
      const Facts facts{.has_hardware = true, .lines = {{.text = line}}};
      const Finding finding = judge(facts, {}, place, {}).findings.back();
      const Advice& advice = is_fatal(wording.severity) ? row.failure : row.warning;
      EXPECT_TRUE(finding.is(*advice.reason)) << finding.reason;
      EXPECT_FALSE(advice.fix.empty() || contains(finding.fix, "ADDRESS"));
    }
  }
}

}  // namespace
}  // namespace accelvitals::kernel_log
