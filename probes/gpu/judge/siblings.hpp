// A GPU's siblings are the node's other GPUs of its model.
#pragma once

#include <algorithm>

#include "gpu/facts.hpp"

namespace accelvitals::gpu {

/// The highest figure among `gpu` and its siblings.
template <class Measure>
Count best_of_model(const Readings& gpu, const std::vector<Readings>& all, Measure measure) {
  Count best = 0;
  for (const Readings& other : all) {
    if (other.model == gpu.model) best = std::max<Count>(best, measure(other));
  }
  return best;
}

}  // namespace accelvitals::gpu
