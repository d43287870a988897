#pragma once

#include "model/json.hpp"
#include "model/mounts.hpp"

namespace accelvitals {

ACCELVITALS_JSON(UnresponsiveMount, point, type, source, trouble)

}  // namespace accelvitals
