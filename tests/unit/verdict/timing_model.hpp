// When failures begin and end, with one made-up probe that has a fault of each course.
#pragma once

#include <cstdint>
#include <string>

namespace accelvitals::simulation {

/// What the verdict under test is told, and whether its advice is followed.
enum class Courses : std::uint8_t {
  declared,
  ignored  ///< One sample is the truth, cards are unknown, and a probe waits for its interval, as in release 0.1.0.
};

/// The first breach of each property, in words; empty where it held.
struct Breaches {
  std::string fault_ended_without_evidence;
  std::string healthy_node_failed;
  std::string healthy_node_stayed_unready;
};

/// Plays one seeded sequence of faults, repairs, blind runs, jobs, stalls, restarts, reboots and commands on a node of
/// two cards with a simulated clock, and compares the verdict with the truth after each.
Breaches play_sequence(std::uint32_t seed, Courses courses);

}  // namespace accelvitals::simulation
