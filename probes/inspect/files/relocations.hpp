#pragma once

#include "node/view/elf/symbol_table.hpp"

namespace accelvitals::inspect {

/// The one of a file's imports that the loader binds first. There must be at least one.
const Import& bound_first(const NodeFiles& files, const std::string& path, const std::vector<Import>& imports);

}  // namespace accelvitals::inspect
