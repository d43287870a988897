#pragma once

#include <vector>

#include "report/device.hpp"

namespace accelvitals {

/// One table for each kind of device.
std::string to_device_table(const std::vector<Device>& devices);

}  // namespace accelvitals
