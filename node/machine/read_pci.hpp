#pragma once

#include "base/node_files.hpp"
#include "node/machine/pci.hpp"

namespace accelvitals {

PciDevice pci_device(const NodeFiles& files, const std::string& address);
/// The functions of these vendors, by address. It reads only what the kernel has cached, never the device.
std::vector<PciDevice> pci_devices(const NodeFiles& files, const std::vector<std::uint32_t>& vendors);

}  // namespace accelvitals
