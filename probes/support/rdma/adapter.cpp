#include "support/rdma/adapter.hpp"

#include "base/format.hpp"
#include "support/pci.hpp"
#include "support/rdma/network.hpp"

namespace accelvitals::rdma {
namespace {

constexpr std::string_view class_folder = "/sys/class/infiniband";
constexpr int node_type_iwarp = 4;

/// The number in "4: ACTIVE". The names differ between kernels.
template <class Enumeration>
Enumeration numbered(const std::string& line, Enumeration last) {
  const auto number = parse_integer<std::uint8_t>(before(line, ":")).value_or(0);
  return number <= static_cast<std::uint8_t>(last) ? static_cast<Enumeration>(number) : Enumeration::unknown;
}

Transport transport_of(std::string_view link_layer, int node_type) {
  if (node_type == node_type_iwarp) return Transport::iwarp;
  if (node_type > node_type_iwarp) return Transport::other;
  if (link_layer == "InfiniBand") return Transport::infiniband;
  return link_layer == "Ethernet" ? Transport::roce : Transport::other;
}

Strings interfaces_of(const NodeFiles& files, const NodeFiles& port_files, const Adapter& adapter, const Port& port) {
  Strings names;
  if (port.transport != Transport::infiniband) {
    std::string own = port_files.value("/gid_attrs/ndevs/0");
    if (own.empty()) own = files.value(adapter.folder() + "/parent");
    if (!own.empty() && is_hardware_address_of(files, port, files.value(interface_folder(own) + "/address")))
      names.push_back(std::move(own));
  }
  const std::string folder = adapter.folder() + "/device/net";
  for (auto& name : files.list(folder)) {
    if (parse_integer(files.value(text("{}/{}/dev_port", folder, name))).value_or(0) == port.number - 1)
      add_unique(names, std::move(name));
  }
  return names;
}

Port read_port(const NodeFiles& files, const Adapter& adapter, int number, int node_type) {
  Port port;
  port.device = adapter.name;
  port.number = number;
  const NodeFiles own = files.subtree(port.folder());
  port.transport = transport_of(own.value("/link_layer"), node_type);
  port.state = numbered(own.value("/state"), PortState::active_deferred);
  port.physical = numbered(own.value("/phys_state"), PhysicalState::test);
  if (const auto rate = parse_decimal(before(own.value("/rate"), " ")); rate > 0.0) port.gbps = rate;
  port.interfaces = interfaces_of(files, own, adapter, port);
  return port;
}

}  // namespace

std::string Port::folder() const { return text("{}/{}/ports/{}", class_folder, device, number); }

std::string Adapter::folder() const { return text("{}/{}", class_folder, name); }

Adapter read_adapter(const NodeFiles& files, const std::string& name) {
  Adapter adapter;
  adapter.name = name;
  const NodeFiles own = files.subtree(adapter.folder());
  adapter.node_guid = own.value("/node_guid");
  adapter.board = own.value("/board_id");
  adapter.model = own.value("/hca_type");
  adapter.firmware = own.value("/fw_ver");
  const std::string parent = base_name(own.link_target("/device").value_or(""));
  if (parse_pci_address(parent) == parent) adapter.pci_address = parent;
  const std::string physical = adapter.folder() + "/device/physfn";
  adapter.is_virtual_function = contains(parent, ".sf.") || files.link_target(physical) || files.exists(physical);

  const int node_type = parse_integer(before(own.value("/node_type"), ":")).value_or(0);
  for (const auto& entry : own.list("/ports")) {
    if (const auto number = parse_integer(entry))
      adapter.ports.push_back(read_port(files, adapter, *number, node_type));
  }
  return adapter;
}

std::vector<Adapter> read_adapters(const NodeFiles& files) {
  std::vector<Adapter> adapters;
  for (const auto& name : files.list(class_folder)) {
    if (Adapter adapter = read_adapter(files, name); !adapter.ports.empty()) adapters.push_back(std::move(adapter));
  }
  return adapters;
}

bool is_hardware_address_of(const NodeFiles& files, const Port& port, std::string_view address) {
  const Strings bytes = split(address, ':');
  if (port.transport != Transport::roce || bytes.size() != 6) return true;
  const std::string gid = files.value(port.folder() + "/gids/0");
  return Adapter::is_all_zeros(gid) || gid.ends_with(text("{}:{}{}", bytes[3], bytes[4], bytes[5]));
}

bool has_exclusive_namespaces(const NodeFiles& files) {
  return files.value("/sys/module/ib_core/parameters/netns_mode") == "N";
}

}  // namespace accelvitals::rdma
