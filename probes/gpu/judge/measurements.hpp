#pragma once

#include "gpu/facts.hpp"

namespace accelvitals::gpu {

/// A series for each reading that the GPU gave.
std::vector<Metric> measurements(const Readings& gpu);

}  // namespace accelvitals::gpu
