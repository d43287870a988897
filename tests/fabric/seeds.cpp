// fabric_seeds FIRST COUNT: how well the judge does on 1,024 simulated nodes of 8 rails, with up to 2% of ports bad.
#include <iostream>

#include "base/format.hpp"
#include "tests/fabric/simulation.hpp"

int main(int count, char** words) {
  using namespace accelvitals;
  const Strings given(words + 1, words + count);
  const auto first = parse_integer<std::uint64_t>(given.at(0)).value_or(0);
  for (std::uint64_t seed = first; seed < first + parse_integer<std::uint64_t>(given.at(1)).value_or(0); ++seed) {
    auto simulation = fabric::Simulation::rough(1024, 8, seed / 2 % 165, seed);
    const fabric::Blame verdict = simulation.run();
    const auto is_bad = [](double speed) { return speed <= 0.5; };
    const auto named = simulation.named_in(verdict);
    const auto rightly = std::ranges::count_if(named, [&](auto port) { return is_bad(simulation.speed[port]); });
    auto warnings = std::ranges::count(verdict.of_all, Status::warn, &Finding::status);
    for (const auto& findings : verdict.of_node)
      warnings += std::ranges::count(findings, Status::warn, &Finding::status);
    std::cout << text(R"({{"bad": {}, "named": {}, "wrongly": {}, "warnings": {}, "rounds": {}, "turns": {}}})",
                      std::ranges::count_if(simulation.speed, is_bad), rightly, std::ssize(named) - rightly, warnings,
                      simulation.facts.rounds, simulation.facts.turns)
              << '\n';
  }
}
