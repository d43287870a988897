#include <gtest/gtest.h>

#include "tests/unit/verdict/timing_model.hpp"

namespace accelvitals::simulation {
namespace {

constexpr std::uint32_t shares = 4;
constexpr std::uint32_t sequences_in_share = 2'500;

class VerdictOverTime : public testing::TestWithParam<std::uint32_t> {};

TEST_P(VerdictOverTime, IsSafeToDrainAndUndrainOn) {
  for (std::uint32_t index = 0; index < sequences_in_share; ++index) {
    const std::uint32_t seed = index * shares + GetParam();
    const Breaches breaches = play_sequence(seed, Courses::declared);
    ASSERT_EQ(breaches.fault_ended_without_evidence, "") << "seed " << seed;
    ASSERT_EQ(breaches.healthy_node_failed, "") << "seed " << seed;
    ASSERT_EQ(breaches.healthy_node_stayed_unready, "") << "seed " << seed;
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, VerdictOverTime, testing::Range(0U, shares));

TEST(VerdictOfOneSample, BreaksEachProperty) {
  int ended = 0;
  int failed = 0;
  int unready = 0;
  for (std::uint32_t seed = 0; seed < 1000; ++seed) {
    const Breaches breaches = play_sequence(seed, Courses::ignored);
    ended += breaches.fault_ended_without_evidence.empty() ? 0 : 1;
    failed += breaches.healthy_node_failed.empty() ? 0 : 1;
    unready += breaches.healthy_node_stayed_unready.empty() ? 0 : 1;
  }
  EXPECT_GT(ended, 20);
  EXPECT_GT(failed, 20);
  EXPECT_GT(unready, 20);
  RecordProperty("breaches", testing::PrintToString(std::tuple(ended, failed, unready)));
}

}  // namespace
}  // namespace accelvitals::simulation
