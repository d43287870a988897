// The node's routes and interfaces, from /proc and /sys.
#pragma once

#include <cstdint>

#include "base/node_files.hpp"

namespace accelvitals::rdma {

struct Route {
  std::string interface;
  std::string prefix;  ///< "192.0.2.0/24"
  bool is_default = false;
  bool has_gateway = false;
  std::uint32_t metric = 0;
};

/// The IPv4 routes of the main table.
std::vector<Route> read_routes(const NodeFiles& files);
/// The interface of the preferred default route, and all that it is stacked on: a VLAN's parent, a bond's members.
Strings management_interfaces(const NodeFiles& files);
/// The VRF that an interface is in; empty for none.
std::string vrf_of(const NodeFiles& files, const std::string& interface);

inline std::string interface_folder(const std::string& name) { return "/sys/class/net/" + name; }

/// Whether this is a virtual machine, whose PCI bridges are made up.
bool is_guest(const NodeFiles& files);

}  // namespace accelvitals::rdma
