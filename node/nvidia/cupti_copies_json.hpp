#pragma once

#include "node/nvidia/cupti_copies.hpp"
#include "node/view/library_json.hpp"

namespace accelvitals::nvidia {

ACCELVITALS_JSON(CuptiCopy, library, names)

}  // namespace accelvitals::nvidia
