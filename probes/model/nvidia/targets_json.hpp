#pragma once

#include "model/nvidia/nvml_json.hpp"
#include "model/nvidia/targets.hpp"

namespace accelvitals::nvidia {

ACCELVITALS_JSON(GpuTarget, address, uuid)
ACCELVITALS_JSON(GpuListing, targets, cards, failures, has_empty_mig)

}  // namespace accelvitals::nvidia
