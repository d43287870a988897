#pragma once

#include "model/nvidia/releases_json.hpp"
#include "model/nvidia/toolkit.hpp"

namespace accelvitals::nvidia {

ACCELVITALS_JSON(Toolkit, folder, release, version_file, default_because)

}  // namespace accelvitals::nvidia
