#pragma once

#include "node/nvidia/releases_json.hpp"
#include "node/nvidia/toolkit.hpp"

namespace accelvitals::nvidia {

ACCELVITALS_JSON(Toolkit, folder, release, version_file, default_because)

}  // namespace accelvitals::nvidia
