#include "exporters/text.hpp"

#include <gtest/gtest.h>

#include "base/format.hpp"
#include "base/strings.hpp"

namespace accelvitals {
namespace {

void add(ProbeReport& probe, const Key& key, Status status, const std::string& message, const std::string& fix = "") {
  const Finding finding{.key = key,
                        .status = status,
                        .reason = fix.empty() ? "" : "some_fault",
                        .message = message,
                        .fix = fix,
                        .evidence = {{"seen", "yes"}}};
  probe.findings.push_back({finding, probe.name});
  probe.status = std::max(probe.status, status);
}

Report eight_gpus() {
  Report report;
  report.status = Status::pass;
  report.node = "gpu-017";
  for (const char* name : {"driver", "gpu"}) {
    report.probes.emplace_back().name = name;
    report.probes.back().status = Status::pass;
  }
  add(report.probes[0], {"module"}, Status::pass, "The module is 550.90.07.");
  add(report.probes[0], {"library"}, Status::pass, "The libraries fit.");
  for (int gpu = 0; gpu < 8; ++gpu) {
    for (const char* check : {"ecc", "pcie"}) add(report.probes[1], {check, text("gpu{}", gpu)}, Status::pass, "Good.");
  }
  return report;
}

Report overheated() {
  Report report = eight_gpus();
  for (int gpu = 0; gpu < 8; ++gpu) {
    add(report.probes[1], {"heat", text("gpu{}", gpu)}, Status::fail,
        text("It is far too hot in slot {} of this node.", gpu),
        text("Drain the node, and then run `cool --slot {} --now` to bring the temperature down.", gpu));
  }
  report.cause = report.probes[1].findings.back();
  report.status = Status::fail;
  return report;
}

TEST(TerminalReport, HealthyDevicesFoldIntoALine) {
  const std::string shown = to_text(eight_gpus());
  EXPECT_TRUE(shown.starts_with("PASS  gpu-017: fit for jobs\n"));
  EXPECT_TRUE(contains(shown, "2 checks  ecc and pcie, on 8 devices\n")) << shown;
  EXPECT_TRUE(contains(shown, "The module is 550.90.07."));
}

TEST(TerminalReport, AnUnfitNodeLeadsWithCauseAndFixAndFoldsTheRest) {
  const Strings shown = lines(to_text(overheated()));
  EXPECT_EQ(shown, (Strings{"FAIL  gpu-017: jobs will break", "Cause   It is far too hot in slot 7 of this node.",
                            "Fix     Drain the node, and then run `cool --slot 7 --now` to bring the temperature down.",
                            "Device  gpu7", "Reason  some_fault (action: none)", "seen: yes", "gpu",
                            "fail    heat      gpu7: The cause, above.",
                            "fail    heat      The same on 7 devices: gpu0, gpu1, gpu2, gpu3 and 3 more (some_fault)",
                            "pass    2 checks  ecc and pcie, on 8 devices", "driver",
                            "pass    2 checks  module and library"}));
}

TEST(TerminalReport, ACheckThatPassedOnlyInPlacesSaysHowMany) {
  Report report = overheated();
  report.probes[1].findings.front().status = Status::skip;
  add(report.probes[0], {"library", "", "libcuda.so"}, Status::skip, "Not read.");
  const std::string shown = to_text(report);
  EXPECT_TRUE(contains(shown, "2 checks  pcie, on 8 devices; ecc on 7 of 8 GPUs\n")) << shown;
  EXPECT_TRUE(contains(shown, "2 checks  module; library (1 of 2)\n")) << shown;
}

TEST(TerminalReport, VerboseShowsEveryFindingWithItsEvidence) {
  const Strings shown = lines(to_text(overheated(), {.verbose = true}));
  EXPECT_EQ(std::ranges::count(shown, "seen: yes"), 2 + 3 * 8);
}

TEST(TerminalReport, WrappingLosesNoWordAndKeepsCommandsWhole) {
  for (std::size_t width = 50; width < 100; ++width) {
    const std::string shown = to_text(overheated(), {.width = width});
    EXPECT_EQ(words(shown), words(to_text(overheated())));
    EXPECT_TRUE(contains(shown, "`cool --slot 7 --now`")) << shown;
    for (const auto& line : split(shown, '\n')) EXPECT_LE(line.size(), width) << line;
  }
}

TEST(TerminalReport, ColourAndSubjectAreOptional) {
  EXPECT_FALSE(contains(to_text(overheated()), "\x1b"));
  EXPECT_TRUE(to_text(overheated(), {.colour = true}).starts_with("\x1b[1;31mFAIL"));
  EXPECT_TRUE(to_text(overheated(), {.subject = "a.so"}).starts_with("FAIL  a.so on gpu-017: will not work\n"));
}

}  // namespace
}  // namespace accelvitals
