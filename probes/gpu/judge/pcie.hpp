// The PCIe link. What is normal differs between machines, so a GPU is compared with its slot, siblings and past.
#pragma once

#include "gpu/judge/history.hpp"

namespace accelvitals::gpu {

/// `history` has an entry for each GPU in `facts`.
Finding judge_pcie(const Readings& gpu, const Facts& facts, History& history, const Memory& memory,
                   const Options& options);

}  // namespace accelvitals::gpu
