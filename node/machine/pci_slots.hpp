#pragma once

#include <map>

#include "base/node_files.hpp"

namespace accelvitals {

/// By address, the slot that each of these functions is in, or else the nearest bridge above it. Many boards name none.
std::map<std::string, std::string> pci_slots(const NodeFiles& files, const Strings& addresses);

}  // namespace accelvitals
