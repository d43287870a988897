// Which ports jobs need. Only those can fail the node, in any probe.
#pragma once

#include "accelvitals/probe.hpp"
#include "node/rdma/adapter.hpp"

namespace accelvitals::rdma {

/// What a port is for, from the likeliest to carry jobs to the least.
enum class Use : std::uint8_t {
  jobs,
  management,
  general_purpose,  ///< An Ethernet NIC that has an RDMA device whether or not anybody uses it.
  virtual_function,
  replaced,   ///< A physical port that is off while its virtual functions carry the jobs.
  revocable,  ///< Azure's accelerated networking.
  nvswitch_bridge,
  sub_device,
  no_rdma,
  excluded
};

/// Why jobs do not need a port: "the config leaves it out".
std::string_view description_of(Use use);
/// `port_ignored`, saying why.
Finding ignored(Key key, Use use);

/// A probe's `include` and `exclude`: shell patterns for devices, ports, PCI addresses and interfaces.
struct PortFilter {
  Strings include{};
  Strings exclude{};

  /// With a prefix such as "rdma.", it is the filter of a probe that this one follows.
  static PortFilter of(const Run& run, const std::string& prefix = "");
  /// Refuses a pattern that can match no port, since it would leave ports unchecked without a word.
  static std::optional<OptionMistake> check(const Pairs& options);
};

/// Says what each port is for, from the inventory and the config alone. It keeps no reference to either.
class Selection {
 public:
  /// `former_management` names ports that are the management NIC although no route shows it now.
  Selection(const Inventory& inventory, PortFilter filter, std::size_t expected_ports,
            const Strings& former_management = {});

  [[nodiscard]] Use use_of(const Port& port) const { return uses_.at(port.name()); }
  /// Whether a fault of this PCI function stops jobs: it has one of their ports, their virtual functions, or
  /// NVSwitches.
  [[nodiscard]] bool depends_on(const std::string& pci_address) const { return is_among(pci_address, functions_); }
  /// The active ports that jobs need, without the management NIC.
  [[nodiscard]] std::size_t active_ports() const { return active_ports_; }
  /// Whether a pod has given the port back. That leaves it switched off until the next pod takes it.
  [[nodiscard]] bool is_idle(const Port& port) const { return has_pods_ && port.is_switched_off(); }
  /// Whether the adapter's ports come and go with pods or virtual machines, so that their past says nothing.
  [[nodiscard]] bool is_transient(const Adapter& adapter) const { return is_among(adapter.name, transient_); }

  /// Whether the config leaves out a port with these names.
  [[nodiscard]] bool excludes(const Strings& names) const;
  /// The same by `exclude` alone, for a port whose names are not all known.
  [[nodiscard]] bool excludes_by_name(const Strings& names) const;

 private:
  PortFilter filter_;
  bool has_pods_;
  std::map<std::string, Use> uses_;
  Strings functions_;
  Strings transient_;
  std::size_t active_ports_ = 0;
};

/// A port's labels, which are those of node_exporter.
inline Pairs labels_of(const Port& port) { return {{"device", port.device}, {"port", std::to_string(port.number)}}; }

/// `expect.rdma_ports`, or 0.
std::size_t expected_ports(const Run& run);

}  // namespace accelvitals::rdma
