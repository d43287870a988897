// What only netlink tells. It describes this process's own kernel and network namespace, whatever the root.
#pragma once

#include "base/node_files.hpp"
#include "node/rdma/adapter.hpp"

namespace accelvitals::rdma {

/// The VRF that an interface is in; empty for none.
std::string vrf_of(const std::string& interface);

/// Sets the devices' types, if `files` are this kernel's. Outside a capture, it asks only where there may be a
/// sub-device.
void read_device_types(const NodeFiles& files, Inventory& inventory, bool wants_everything);

/// How often the PHY has lost its link, if `files` are this kernel's. It needs Linux 6.2, and a driver that counts.
std::optional<std::uint32_t> read_phy_drops(const NodeFiles& files, const std::string& interface);

}  // namespace accelvitals::rdma
