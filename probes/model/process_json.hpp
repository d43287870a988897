#pragma once

#include "model/json.hpp"
#include "model/process.hpp"

namespace accelvitals {

ACCELVITALS_JSON(Process, pid, name, job, started)

}  // namespace accelvitals
