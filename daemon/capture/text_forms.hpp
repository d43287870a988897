#pragma once

#include <utility>
#include <vector>

#include "daemon/capture/field_kinds.hpp"

namespace accelvitals::anonymizing {

/// What looks personal in a kernel line or a script's output, which may hold values that no field has.
std::vector<std::pair<Kind, std::string>> personal_values_in(const std::string& text);

}  // namespace accelvitals::anonymizing
