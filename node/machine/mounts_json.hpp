#pragma once

#include "node/json.hpp"
#include "node/machine/mounts.hpp"

namespace accelvitals {

ACCELVITALS_JSON(UnresponsiveMount, point, type, source, trouble)

}  // namespace accelvitals
