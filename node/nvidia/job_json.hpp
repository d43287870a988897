#pragma once

#include "node/json.hpp"
#include "node/nvidia/job.hpp"

namespace accelvitals::nvidia {

ACCELVITALS_JSON(Job, pid, name, gpus, started)

}  // namespace accelvitals::nvidia
