#pragma once

#include "base/strings.hpp"
#include "report/device.hpp"

namespace accelvitals {

/// The name in findings of the one device that an operator means: by its PCI address in any spelling, index, "GPU 3",
/// UUID, serial, GUID or interface. `other_names` are further names in findings, such as those of adapters.
/// Throws UsageError if none or several fit. It never guesses, since the command may act on the wrong card.
std::string resolve_device(const std::string& typed, const std::vector<Device>& devices, const Strings& other_names);

}  // namespace accelvitals
