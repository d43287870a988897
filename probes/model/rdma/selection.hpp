// Which ports carry jobs, and which are to be left alone.
#pragma once

#include "accelvitals/probe.hpp"
#include "model/rdma/adapter.hpp"

namespace accelvitals::rdma {

enum class Use : std::uint8_t { jobs, management, virtual_function, nvswitch_bridge, sub_device, excluded };

/// `port_ignored`, saying why.
Finding ignored(Key key, Use use);

/// A probe's `include` and `exclude`: shell patterns for devices, ports, PCI addresses and interfaces.
struct PortFilter {
  Strings include{};
  Strings exclude{};

  /// With a prefix such as "rdma.", it is the filter of a probe that this one follows.
  static PortFilter of(const Run& run, const std::string& prefix = "");
};

/// Says what each port is for, from the inventory and the config alone. It keeps no reference to either.
class Selection {
 public:
  Selection(const Inventory& inventory, PortFilter filter);

  [[nodiscard]] Use use_of(const Adapter& adapter, const Port& port) const;
  /// Whether the config leaves out a port with these names.
  [[nodiscard]] bool excludes(const Strings& names) const;
  /// The same by `exclude` alone, for a port whose names are not all known.
  [[nodiscard]] bool excludes_by_name(const Strings& names) const;
  [[nodiscard]] bool includes(const Adapter& adapter, const Port& port) const;
  [[nodiscard]] bool knows_default_route() const { return !management_.empty(); }

 private:
  PortFilter filter_;
  Strings management_;
  Strings bridge_slots_;
};

/// A port's labels, which are those of node_exporter.
inline Pairs labels_of(const Port& port) { return {{"device", port.device}, {"port", std::to_string(port.number)}}; }

/// `expect.rdma_ports`, or 0.
std::size_t expected_ports(const Run& run);

}  // namespace accelvitals::rdma
