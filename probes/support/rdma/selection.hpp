// Which ports carry jobs, and which are to be left alone.
#pragma once

#include <map>

#include "accelvitals/probe.hpp"
#include "support/rdma/adapter.hpp"

namespace accelvitals::rdma {

enum class Use : std::uint8_t { jobs, management, virtual_function, nvswitch_bridge, sub_device, excluded };

/// `port_ignored`, saying why.
Finding ignored(Key key, Use use);

/// The PCI slots whose functions manage NVSwitches. Only the vital product data tells them from adapters, and that is
/// slow to read, so the answers are kept between runs.
class SwitchBridges {
 public:
  /// `kept` is what encode() gave in this boot, or empty.
  SwitchBridges(const NodeFiles& files, const std::vector<Adapter>& adapters, std::string_view kept);

  [[nodiscard]] bool has(std::string_view pci_address) const;
  /// One line.
  [[nodiscard]] std::string encode() const;

 private:
  std::map<std::string, bool> marked_;  ///< By PCI function.
};

class Selection {
 public:
  /// With a prefix such as "rdma.", it is the selection of a probe that this one follows.
  Selection(const Run& run, const NodeFiles& files, SwitchBridges bridges, const std::string& prefix = "");

  [[nodiscard]] Use use_of(const Adapter& adapter, const Port& port) const;
  /// Whether the config leaves out a port with these names.
  [[nodiscard]] bool excludes(const Strings& names) const;
  /// The same by `exclude` alone, for a port whose names are not all known.
  [[nodiscard]] bool excludes_by_name(const Strings& names) const;
  [[nodiscard]] bool includes(const Adapter& adapter, const Port& port) const;
  [[nodiscard]] bool knows_default_route() const { return !management_.empty(); }
  [[nodiscard]] const SwitchBridges& bridges() const { return bridges_; }

 private:
  Strings include_;
  Strings exclude_;
  Strings management_;
  SwitchBridges bridges_;
};

/// A port's labels, which are those of node_exporter.
inline Pairs labels_of(const Port& port) { return {{"device", port.device}, {"port", std::to_string(port.number)}}; }

/// `expect.rdma_ports`, or 0.
std::size_t expected_ports(const Run& run);

}  // namespace accelvitals::rdma
