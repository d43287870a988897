// The RDMA devices and ports that sysfs shows, as plain values. Names and ids keep the spelling of sysfs.
#pragma once

#include <cstdint>
#include <map>

#include "base/strings.hpp"

namespace accelvitals::rdma {

inline std::string adapter_folder(const std::string& name) { return "/sys/class/infiniband/" + name; }

/// With the numbers that sysfs gives them.
enum class PortState : std::uint8_t { unknown, down, init, armed, active, active_deferred };
enum class PhysicalState : std::uint8_t { unknown, sleep, polling, disabled, training, link_up, recovery, test };
/// `other` has neither reliable connections nor a connection manager: EFA and usNIC.
enum class Transport : std::uint8_t { infiniband, roce, iwarp, other };

struct Port {
  std::string device;
  int number = 1;
  Transport transport = Transport::other;
  PortState state = PortState::unknown;
  PhysicalState physical = PhysicalState::unknown;
  std::optional<double> gbps;
  /// Its network interfaces. On Ethernet, the first is the one that it sends through, which may be a bond.
  Strings interfaces;
  std::string state_text{};  ///< "4: ACTIVE", like the next. Only for showing: the words differ between kernels.
  std::string physical_text{};

  /// "mlx5_0/1"
  [[nodiscard]] std::string name() const { return device + "/" + std::to_string(number); }
  [[nodiscard]] std::string folder() const { return adapter_folder(device) + "/ports/" + std::to_string(number); }
  [[nodiscard]] bool is_active() const { return state == PortState::active || state == PortState::active_deferred; }
};

struct Adapter {
  std::string name;
  std::string pci_address;  ///< Empty for a software device.
  std::string node_guid;
  std::string board;
  std::string model;
  std::string firmware;
  bool is_virtual_function = false;
  std::vector<Port> ports;

  [[nodiscard]] std::string folder() const { return adapter_folder(name); }
  [[nodiscard]] bool has_zero_guid() const { return !node_guid.empty() && is_all_zeros(node_guid); }
  /// Whether a GUID or GID, as sysfs spells it, is unset.
  static bool is_all_zeros(std::string_view id) { return id.find_first_not_of("0:") == std::string_view::npos; }
};

/// Whether a PCI function's vital product data says that it manages NVSwitches. It holds for one boot.
using BridgeMarks = std::map<std::string, bool>;

/// The node's RDMA devices, with all that it takes to tell which of them carry jobs.
struct Inventory {
  std::vector<Adapter> adapters{};  ///< Those that have ports.
  /// The interface of the preferred default route, and all that it is stacked on: a VLAN's parent, a bond's members.
  Strings management_interfaces{};
  BridgeMarks bridge_marks{};  ///< Slow to read, so a probe keeps them in its state.
};

}  // namespace accelvitals::rdma
