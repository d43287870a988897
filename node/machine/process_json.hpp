#pragma once

#include "node/json.hpp"
#include "node/machine/process.hpp"

namespace accelvitals {

ACCELVITALS_JSON(Process, pid, name, job, started)

}  // namespace accelvitals
