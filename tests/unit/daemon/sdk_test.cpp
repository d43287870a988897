// The C++ wrapper under hosts whose av_run is shorter than its own.
#include <gtest/gtest.h>

#include "accelvitals/probe.hpp"

namespace accelvitals {
namespace {

TEST(Wrapper, RefusesAnOlderHost) {
  const av_probe* probe =
      export_probe({.name = "small", .run = [](const accelvitals::Run&) { throw std::runtime_error("it ran"); }});
  av_run raw{};
  raw.size = offsetof(av_run, set_expected);
  EXPECT_STREQ(probe->run(&raw), "the plugin is built for a newer accelvitals than this one");
  raw.size = sizeof raw;
  EXPECT_STREQ(probe->run(&raw), "it ran");
}

}  // namespace
}  // namespace accelvitals
