#pragma once

#include "node/json.hpp"
#include "node/machine/kmsg/record.hpp"

namespace accelvitals {

ACCELVITALS_JSON(KernelLogReading, error, next, lost, is_garbled)

}  // namespace accelvitals
