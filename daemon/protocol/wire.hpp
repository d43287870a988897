#pragma once

#include <cstddef>

namespace accelvitals {

/// Raised only for a change that an older daemon could not follow: after a package upgrade, the daemon that is still
/// running starts the new worker.
constexpr int protocol_version = 3;

constexpr std::size_t line_limit = 1 << 20;
constexpr std::size_t output_limit = 4 << 20;
constexpr std::size_t state_limit = 256 << 10;
constexpr std::size_t finding_limit = 2000;
constexpr std::size_t metric_limit = 10'000;
constexpr std::size_t part_limit = 256;
constexpr std::size_t interest_limit = 100;  ///< Of one plugin's watches, and of its expectations.

}  // namespace accelvitals
