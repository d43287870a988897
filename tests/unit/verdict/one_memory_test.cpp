// No command, interruption or accident makes a sick node look fit, or a sound one sick.
#include <gtest/gtest.h>

#include "base/spawn.hpp"
#include "base/strings.hpp"
#include "tests/unit/verdict/scenario.hpp"

namespace accelvitals::simulation {
namespace {

std::uint32_t setting(const char* name, std::uint32_t usual) {
  return parse_integer<std::uint32_t>(own_variable(name)).value_or(usual);
}

TEST(Scenarios, TheVerdictTellsTheTruth) {
  const std::uint32_t first = setting("FIRST_SCENARIO", 0);
  const std::uint32_t end = first + setting("SCENARIOS", 1000);
  int mistakes = 0;
  for (std::uint32_t seed = first; seed < end && mistakes < 8; ++seed) {
    const std::string mistake = play_scenario(seed, Bug::none);
    EXPECT_EQ(mistake, "") << "seed " << seed;
    mistakes += mistake.empty() ? 0 : 1;
  }
}

TEST(Scenarios, FindEachBugThatIsPutBack) {
  for (const auto& [bug, words] : {std::pair{Bug::clear_retires_the_device, "missed port_down"},
                                   {Bug::bare_clear_ends_what_needs_repair, "missed wrong_result"},
                                   {Bug::clear_starts_the_count_again, "missed recurring_fault"},
                                   {Bug::new_mainboard_drops_the_holds, "missed wrong_result"}}) {
    std::uint32_t seed = 0;
    while (seed < 1000 && !play_scenario(seed, bug).starts_with(words)) ++seed;
    EXPECT_LT(seed, 1000U) << words;
    RecordProperty("seed_of_bug_" + std::to_string(static_cast<int>(bug)), static_cast<int>(seed));
  }
}

}  // namespace
}  // namespace accelvitals::simulation
