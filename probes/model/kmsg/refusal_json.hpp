#pragma once

#include "model/json.hpp"
#include "model/kmsg/refusal.hpp"

namespace accelvitals {

ACCELVITALS_JSON(LoadingLine, since_boot, text)
ACCELVITALS_JSON(RefusalFacts, lines, resources)

}  // namespace accelvitals
