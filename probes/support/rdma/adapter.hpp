// The RDMA devices and ports that sysfs shows.
#pragma once

#include <cstdint>

#include "base/node_files.hpp"

namespace accelvitals::rdma {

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

  /// "mlx5_0/1"
  [[nodiscard]] std::string name() const { return device + "/" + std::to_string(number); }
  [[nodiscard]] std::string folder() const;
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

  [[nodiscard]] std::string folder() const;
  [[nodiscard]] bool has_zero_guid() const { return !node_guid.empty() && is_all_zeros(node_guid); }
  /// Whether a GUID or GID, as sysfs spells it, is unset.
  static bool is_all_zeros(std::string_view id) { return id.find_first_not_of("0:") == std::string_view::npos; }
};

/// Has no ports if the device is gone.
Adapter read_adapter(const NodeFiles& files, const std::string& name);
std::vector<Adapter> read_adapters(const NodeFiles& files);

/// False if a RoCE port's default GID was not made from this MAC address. A pod's eth0 is not the host's.
bool is_hardware_address_of(const NodeFiles& files, const Port& port, std::string_view address);

/// Whether each device is visible in one network namespace only.
bool has_exclusive_namespaces(const NodeFiles& files);

}  // namespace accelvitals::rdma
