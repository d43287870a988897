#pragma once

#include "model/json.hpp"
#include "model/nvidia/job.hpp"

namespace accelvitals::nvidia {

ACCELVITALS_JSON(Job, pid, name, gpus, started)

}  // namespace accelvitals::nvidia
