#pragma once

#include "node/json.hpp"
#include "node/view/root_refusal.hpp"

namespace accelvitals {

ACCELVITALS_JSON(RootRefusal, root, error)

}  // namespace accelvitals
