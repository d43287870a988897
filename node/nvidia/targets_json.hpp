#pragma once

#include "node/nvidia/nvml_json.hpp"
#include "node/nvidia/targets.hpp"

namespace accelvitals::nvidia {

ACCELVITALS_JSON(GpuTarget, address, uuid)
ACCELVITALS_JSON(GpuListing, targets, cards, failures, has_empty_mig)

}  // namespace accelvitals::nvidia
