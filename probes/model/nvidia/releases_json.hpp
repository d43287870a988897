#pragma once

#include "model/json.hpp"
#include "model/nvidia/releases.hpp"

namespace accelvitals::nvidia {

ACCELVITALS_JSON(CudaRelease, major_number, minor_number)

}  // namespace accelvitals::nvidia
