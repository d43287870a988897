#pragma once

#include "node/nvidia/nvml_json.hpp"
#include "node/nvidia/occupancy.hpp"

namespace accelvitals::nvidia {

ACCELVITALS_JSON(Occupancy, compute_mode, processes, has_mps_clients, memory, utilization, memory_failure,
                 graphics_processes, lists_all_processes, mig_slices)

}  // namespace accelvitals::nvidia
