// Reads the node's routes and interfaces. What cannot be read is left out.
#pragma once

#include "base/node_files.hpp"
#include "node/rdma/network.hpp"

namespace accelvitals::rdma {

/// The IPv4 routes of the main table.
std::vector<Route> read_routes(const NodeFiles& files);
/// The interface, and all that it is stacked on: a VLAN's parent, a bond's members.
Strings stack_below(const NodeFiles& files, const std::string& interface);
/// The stack below the preferred default route.
Strings management_interfaces(const NodeFiles& files);

inline std::string interface_folder(const std::string& name) { return "/sys/class/net/" + name; }

}  // namespace accelvitals::rdma
