#pragma once

#include "inspect/inspector.hpp"

namespace accelvitals::inspect {

/// Judges a running process in its own mount namespace and environment. It is neither stopped nor traced.
Findings inspect_process(const NodeFiles& node, int id, const Request& request, const Progress& progress);

}  // namespace accelvitals::inspect
