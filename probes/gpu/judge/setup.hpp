// What a site sets alike on its GPUs: the power limit and the VBIOS.
#pragma once

#include "gpu/facts.hpp"

namespace accelvitals::gpu {

/// Nothing for a GPU with no sibling whose limit is known.
std::optional<Finding> judge_power_limit(const Readings& gpu, const std::vector<Readings>& all, const Options& options);
/// Nothing unless versions are expected.
std::optional<Finding> judge_vbios(const Readings& gpu, const Strings& expected);

}  // namespace accelvitals::gpu
