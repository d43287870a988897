#pragma once

#include "node/json.hpp"
#include "node/nvidia/nvml.hpp"

namespace accelvitals::nvidia {

ACCELVITALS_JSON(NvmlFailure, call, result, words)
ACCELVITALS_JSON(GpuMemory, total, used, free, used_includes_reserved)
ACCELVITALS_JSON(NvLinks, active, inactive)

}  // namespace accelvitals::nvidia
