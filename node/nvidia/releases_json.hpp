#pragma once

#include "knowledge/releases.hpp"
#include "node/json.hpp"

namespace accelvitals::nvidia {

ACCELVITALS_JSON(CudaRelease, major_number, minor_number)

}  // namespace accelvitals::nvidia
