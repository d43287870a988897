#pragma once

#include "gpu/judge/history.hpp"

namespace accelvitals::gpu {

/// `ecc` and `memory_repair`. Errors from before the last reset, and finished repairs, are history.
Findings judge_memory(const Readings& gpu, const GpuHistory& history, const Memory& memory, const Options& options);

}  // namespace accelvitals::gpu
