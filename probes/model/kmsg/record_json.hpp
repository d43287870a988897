#pragma once

#include "model/json.hpp"
#include "model/kmsg/record.hpp"

namespace accelvitals {

ACCELVITALS_JSON(KernelLogReading, error, next, lost, is_garbled)

}  // namespace accelvitals
