// The C++ wrapper under hosts whose av_run is shorter than its own.
#include <gtest/gtest.h>

#include "accelvitals/probe.hpp"

namespace accelvitals {
namespace {

TEST(Wrapper, ReadsNothingPastTheSizeThatTheHostGives) {
  av_run raw{};
  raw.boot_id = "a boot";
  raw.deep_budget_ms = 1000;
  raw.replayed_facts = "{}";
  const accelvitals::Run run(raw);
  raw.size = offsetof(av_run, boot_id);
  EXPECT_EQ(run.boot_id(), "");
  raw.size = offsetof(av_run, deep_budget_ms);
  EXPECT_EQ(run.boot_id(), "a boot");
  EXPECT_FALSE(run.deep_budget());
  EXPECT_FALSE(run.replayed_facts());
  raw.size = sizeof raw;
  EXPECT_EQ(run.deep_budget(), std::chrono::seconds(1));
  EXPECT_EQ(run.replayed_facts(), "{}");
}

TEST(Wrapper, RefusesAHostThatLacksPartOfTheFirstRelease) {
  const av_probe* probe =
      export_probe({.name = "small", .run = [](const accelvitals::Run&) { throw std::runtime_error("it ran"); }});
  av_run raw{};
  raw.size = offsetof(av_run, add_part_on);
  EXPECT_STREQ(probe->run(&raw), "the host does not fill in the av_run of this plugin ABI");
  raw.size = offsetof(av_run, boot_id);
  EXPECT_STREQ(probe->run(&raw), "it ran");
}

}  // namespace
}  // namespace accelvitals
