#pragma once

#include "node/json.hpp"
#include "node/machine/kmsg/refusal.hpp"

namespace accelvitals {

ACCELVITALS_JSON(LoadingLine, since_boot, text)
ACCELVITALS_JSON(RefusalFacts, lines, resources)

}  // namespace accelvitals
