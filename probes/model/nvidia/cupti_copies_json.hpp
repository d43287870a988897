#pragma once

#include "model/library_json.hpp"
#include "model/nvidia/cupti_copies.hpp"

namespace accelvitals::nvidia {

ACCELVITALS_JSON(CuptiCopy, library, names)

}  // namespace accelvitals::nvidia
