#pragma once

#include "node/json.hpp"
#include "node/nvidia/driver_stack.hpp"

namespace accelvitals::nvidia {

ACCELVITALS_JSON_ENUM(LoadedModule::State, {{LoadedModule::State::unknown, "unknown"},
                                            {LoadedModule::State::loaded, "loaded"},
                                            {LoadedModule::State::absent, "absent"}})
ACCELVITALS_JSON(LoadedModule, state, uvm, version, is_open)
ACCELVITALS_JSON(DriverStack, folder, device_dir, module, in_container, sets_itself_up, makes_nodes)

}  // namespace accelvitals::nvidia
