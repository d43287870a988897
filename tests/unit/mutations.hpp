#pragma once

#include <array>
#include <random>

#include "base/spawn.hpp"

namespace accelvitals {

/// Gives `visit` seeded, damaged copies of a valid input. FUZZ_ROUNDS and FUZZ_SEED make the run longer or another.
template <class Visit>
void for_each_mutation(const std::string& valid, Visit visit) {
  constexpr std::array tokens{"null",
                              "-1",
                              "0",
                              "1e999",
                              "1e30",
                              "0.5",
                              "9223372036854775807",
                              "18446744073709551615",
                              "[]",
                              "{}",
                              "\"\"",
                              "true",
                              "\\u0000",
                              "\\ud800",
                              "\xff",
                              "\n",
                              "&a ",
                              "*a",
                              "\t",
                              ":",
                              ","};
  std::mt19937 random(parse_integer<unsigned>(own_variable("FUZZ_SEED")).value_or(1));
  const auto below = [&](std::size_t limit) { return static_cast<std::size_t>(random()) % limit; };
  for (int round = parse_integer(own_variable("FUZZ_ROUNDS")).value_or(2000); round > 0; --round) {
    std::string input = valid;
    for (std::size_t edits = 1 + below(3); edits > 0 && !input.empty(); --edits) {
      const std::size_t at = below(input.size());
      const std::size_t value = std::min(input.find(':', at), input.size() - 1) + 1;
      switch (below(6)) {
        case 0: input[at] = static_cast<char>(random()); break;
        case 1: input.erase(at, below(40)); break;
        case 2: input.insert(at, input.substr(below(input.size()), below(200))); break;
        case 3: input.insert(at, tokens.at(below(tokens.size()))); break;
        default: input.replace(value, input.find_first_of(",}\n", value) - value, tokens.at(below(tokens.size())));
      }
    }
    visit(input);
  }
}

}  // namespace accelvitals
