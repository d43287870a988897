// A GPU's NVLinks: how many are up, against its siblings and its past, and their errors.
#pragma once

#include "gpu/judge/history.hpp"

namespace accelvitals::gpu {

Finding judge_nvlink(const Readings& gpu, const Facts& facts, GpuHistory& history, const Memory& memory,
                     const Options& options);

}  // namespace accelvitals::gpu
