#pragma once

#include "node/json.hpp"
#include "node/machine/pci.hpp"

namespace accelvitals {

ACCELVITALS_JSON(PciDevice, address, vendor, device, kind, driver, reserved_for, is_virtual_function)

}  // namespace accelvitals
