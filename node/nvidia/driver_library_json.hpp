#pragma once

#include "node/nvidia/driver_library.hpp"
#include "node/nvidia/releases_json.hpp"
#include "node/view/layout_json.hpp"
#include "node/view/library_json.hpp"

namespace accelvitals::nvidia {

ACCELVITALS_JSON(CompatNote, cuda, branches)
ACCELVITALS_JSON(RepairFacts, packages, in_container, module, installed_copy, is_copy_on_path)
ACCELVITALS_JSON(DriverLibrary, soname, lookup, version, is_stub, compat, why, config, repair)

}  // namespace accelvitals::nvidia
