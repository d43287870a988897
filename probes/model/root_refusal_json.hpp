#pragma once

#include "model/json.hpp"
#include "model/root_refusal.hpp"

namespace accelvitals {

ACCELVITALS_JSON(RootRefusal, root, error)

}  // namespace accelvitals
