#pragma once

#include <cstdint>
#include <string>

namespace accelvitals::simulation {

/// Mistakes that the verdict could make. They show that the oracle can fail.
enum class Bug : std::uint8_t {
  none,
  clear_retires_the_device,
  bare_clear_ends_what_needs_repair,
  clear_starts_the_count_again,
  new_mainboard_drops_the_holds
};

/// Plays one seeded sequence of faults, repairs, commands, crashes, reboots, swaps of cards and failed writes. Returns
/// the first mistake of the verdict, with the steps that led to it; empty if there was none.
std::string play_scenario(std::uint32_t seed, Bug bug);

}  // namespace accelvitals::simulation
