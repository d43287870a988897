#include <gtest/gtest.h>

#include <random>

#include "base/strings.hpp"
#include "base/time.hpp"
#include "base/version.hpp"

namespace accelvitals {
namespace {

using namespace std::chrono_literals;

bool allows(const char* range, const char* version) {
  const auto conditions = VersionRange::parse(range);
  const auto parsed = Version::parse(version);
  if (!conditions || !parsed) throw std::invalid_argument(range);
  return conditions->allows(*parsed);
}

TEST(Nearest, SuggestsOnlyANameThatIsNear) {
  const Strings names{"check", "cuda", "gpu", "kernel_log", "warn"};
  EXPECT_EQ(nearest("Kernel-Log", names), "kernel_log");
  EXPECT_EQ(nearest("chekc", names), "check");
  EXPECT_EQ(nearest("cuad", names), "cuda");
  EXPECT_EQ(nearest("warning", names), "warn");
  EXPECT_EQ(nearest("kernel", names), "kernel_log");
  for (const char* far : {"", "g", "rdma", "lustre", "temperature"}) EXPECT_EQ(nearest(far, names), "") << far;
  EXPECT_EQ(nearest("gpu", {}), "");
}

TEST(Version, ComparesAsNumbersAndKeepsItsSpelling) {
  EXPECT_LT(Version::parse("550.90.07"), Version::parse("550.107.02"));
  EXPECT_EQ(Version::find_in("UNIX x86_64 Kernel Module  535.104.05  Sat").value_or(Version()).str(), "535.104.05");
  EXPECT_FALSE(Version::parse("550..1"));
}

TEST(VersionRange, ShortBoundCoversItsWholeBranch) {
  EXPECT_TRUE(allows("550", "550.90.07"));
  EXPECT_TRUE(allows("<=550", "550.90.07"));
  EXPECT_FALSE(allows(">550", "550.90.07"));
  EXPECT_TRUE(allows(">=535.104, <580", "575.57.08"));
  EXPECT_FALSE(allows(">=535.104, <580", "535.54.03"));
  EXPECT_FALSE(VersionRange::parse("=>550"));
}

TEST(Duration, ReadsWhatPeopleWrite) {
  EXPECT_EQ(parse_duration("1h30m"), 90min);
  EXPECT_EQ(parse_duration("1.5 min"), 90s);
  EXPECT_EQ(parse_duration("30"), 30s);
  for (const char* bad : {"", "-1s", "5 parsecs", "1e9", "400d", "s"}) EXPECT_FALSE(parse_duration(bad)) << bad;
}

TEST(Duration, TextReadsBackTheSame) {
  std::mt19937 random(1);
  for (int round = 0; round < 1000; ++round) {
    const Duration duration(random());
    EXPECT_EQ(parse_duration(duration_text(duration)), duration);
  }
}

TEST(Printable, KeepsTextAndReplacesControlsAndBadBytes) {
  EXPECT_EQ(printable("caf\u00e9\n\x1b[0m\xe9"), "caf\u00e9 \uFFFD[0m\uFFFD");
  EXPECT_EQ(printable("abcdef", 3), "abc...");
}

TEST(ShellWord, QuotesWhatTheShellWouldRun) {
  EXPECT_EQ(shell_word("/usr/lib/libcuda.so.1"), "/usr/lib/libcuda.so.1");
  EXPECT_EQ(shell_word("it's $(here)"), R"sh('it'\''s $(here)')sh");
}

}  // namespace
}  // namespace accelvitals
