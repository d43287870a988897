#pragma once

#include "node/nvidia/driver_stack.hpp"
#include "node/view/node.hpp"

namespace accelvitals::nvidia {

/// It reads no file that calls into the driver.
DriverStack read_driver_stack(const Node& node);
/// The errno with which opening a device node such as "nvidiactl" would be refused, or 0. It is not opened.
int device_access_error(const Node& node, std::string_view name);

}  // namespace accelvitals::nvidia
