// Decides which ports to test with which, from the results so far.
#pragma once

#include <functional>

#include "fabric/facts.hpp"

namespace accelvitals::fabric {

/// The most reach tests that one port has in a turn.
constexpr std::size_t links_per_port = 16;

/// Runs tests at the same time, fills in their results, and notes in the facts which nodes have left. `stage` says in
/// words how far the whole test has come.
using Tester = std::function<void(Tests& turn, const std::string& stage)>;

/// Adds tests to facts that have their nodes and ports, until each port has a verdict.
void run_rounds(Facts& facts, const Options& options, const Tester& tester);

}  // namespace accelvitals::fabric
