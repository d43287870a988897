#include "support/rdma/adapter.hpp"

#include "base/format.hpp"
#include "support/pci.hpp"
#include "support/rdma/network.hpp"

namespace accelvitals::rdma {
namespace {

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

/// An adapter's folders, each resolved once. A software device has no parent.
struct Folders {
  NodeFiles own;
  std::optional<NodeFiles> parent;
};

Strings interfaces_of(const NodeFiles& files, const Folders& folders, const NodeFiles& port_files, const Port& port) {
  Strings names;
  if (port.transport != Transport::infiniband) {
    std::string own = port_files.value("/gid_attrs/ndevs/0");
    if (own.empty()) own = folders.own.value("/parent");
    if (!own.empty() && is_hardware_address_of(files, port, files.value(interface_folder(own) + "/address")))
      names.push_back(std::move(own));
  }
  if (!folders.parent) return names;
  for (auto& name : folders.parent->list("/net")) {
    if (parse_integer(folders.parent->value(text("/net/{}/dev_port", name))).value_or(0) == port.number - 1)
      add_unique(names, std::move(name));
  }
  return names;
}

Port read_port(const NodeFiles& files, const Folders& folders, const Adapter& adapter, int number, int node_type) {
  Port port;
  port.device = adapter.name;
  port.number = number;
  const NodeFiles own = folders.own.subtree(text("/ports/{}", number));
  port.transport = transport_of(own.value("/link_layer"), node_type);
  port.state_text = own.value("/state");
  port.physical_text = own.value("/phys_state");
  port.state = numbered(port.state_text, PortState::active_deferred);
  port.physical = numbered(port.physical_text, PhysicalState::test);
  if (const auto rate = parse_decimal(before(own.value("/rate"), " ")); rate > 0.0) port.gbps = rate;
  port.interfaces = interfaces_of(files, folders, own, port);
  return port;
}

/// Only the vital product data tells an NVSwitch bridge from an adapter. Nothing where there is none to read.
std::optional<bool> read_bridge_mark(const NodeFiles& files, const Adapter& adapter, const BridgeMarks& known) {
  if (adapter.pci_address.empty() || adapter.is_virtual_function ||
      adapter.ports.front().transport != Transport::infiniband)
    return std::nullopt;
  if (const auto mark = known.find(adapter.pci_address); mark != known.end()) return mark->second;
  const Descriptor data = files.open(adapter.folder() + "/device/vpd");
  if (!data) return std::nullopt;
  return contains(read_up_to(data.get(), 4096).value_or(""), "SMDL=SW_MNG");
}

}  // namespace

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
  Folders folders{own, std::nullopt};
  if (const auto path = files.real_path(adapter.folder() + "/device")) folders.parent = files.subtree(*path);
  adapter.is_virtual_function =
      contains(parent, ".sf.") ||
      (folders.parent && (folders.parent->link_target("/physfn") || folders.parent->exists("/physfn")));

  const int node_type = parse_integer(before(own.value("/node_type"), ":")).value_or(0);
  for (const auto& entry : own.list("/ports")) {
    if (const auto number = parse_integer(entry))
      adapter.ports.push_back(read_port(files, folders, adapter, *number, node_type));
  }
  return adapter;
}

Inventory read_inventory(const NodeFiles& files, const BridgeMarks& known) {
  Inventory inventory;
  for (const auto& name : files.list("/sys/class/infiniband")) {
    Adapter adapter = read_adapter(files, name);
    if (adapter.ports.empty()) continue;
    if (const auto mark = read_bridge_mark(files, adapter, known)) inventory.bridge_marks[adapter.pci_address] = *mark;
    inventory.adapters.push_back(std::move(adapter));
  }
  if (!inventory.adapters.empty()) inventory.management_interfaces = management_interfaces(files);
  return inventory;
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
