#include "rdma_link/roster.hpp"

#include "base/format.hpp"
#include "support/pci.hpp"
#include "support/rdma/network.hpp"

namespace accelvitals::rdma {
namespace {

/// Names shift when a card fails to appear, and udev or an operator may change them.
std::string identity_of(const Link& link) {
  const Adapter& adapter = *link.adapter;
  std::string hardware = adapter.pci_address;
  if (hardware.empty()) hardware = Adapter::is_all_zeros(adapter.node_guid) ? adapter.name : adapter.node_guid;
  return printable(text("{}/{}", hardware, link.port->number), 128);
}

/// The route goes when the management NIC goes down, so what it was is remembered.
void settle_use(Link& link, const Selection& selection, const Memory& memory) {
  const auto known = memory.ports.find(identity_of(link));
  const bool was_management = known != memory.ports.end() && known->second.is_management;
  const bool has_moved = link.port->is_active() && selection.knows_default_route();
  if (link.use == Use::jobs && was_management && !has_moved && !selection.includes(*link.adapter, *link.port))
    link.use = Use::management;
}

void remember(Link& link, const std::string& identity, Memory& memory) {
  PortMemory& port = memory.ports[identity];
  if (link.use == Use::management) port = {};
  port.name = link.port->name();
  port.pci_address = link.adapter->pci_address;
  port.interface = link.port->interfaces.empty() ? "" : link.port->interfaces.front();
  port.is_management = link.use == Use::management;
  port.is_virtual_function = link.adapter->is_virtual_function;
  port.seen_active |= link.serves_jobs();
  if (link.use == Use::jobs) link.memory = &port;
}

/// Bonding replaces the devices of a card's two functions with one.
bool joined_a_bond(const NodeFiles& files, const PortMemory& port, const std::vector<Link>& links) {
  return !port.pci_address.empty() && std::ranges::any_of(links, [&](const Link& link) {
    const Strings& interfaces = link.port->interfaces;
    return before(link.adapter->pci_address, ".") == before(port.pci_address, ".") && !interfaces.empty() &&
           files.exists(interface_folder(interfaces.front()) + "/bonding");
  });
}

bool is_lent(const NodeFiles& files, const PortMemory& port) {
  if (port.pci_address.empty()) return false;
  PciDevice function;
  function.address = port.pci_address;
  function.driver = base_name(files.link_target(function.folder() + "/driver").value_or(""));
  return function.is_passed_through() ||
         (has_exclusive_namespaces(files) && files.exists(function.folder() + "/infiniband_verbs"));
}

}  // namespace

bool Link::is_like(const Link& other) const {
  return adapter->board == other.adapter->board && adapter->model == other.adapter->model &&
         adapter->is_virtual_function == other.adapter->is_virtual_function && port->transport == other.port->transport;
}

Roster make_roster(const NodeFiles& files, const std::vector<Adapter>& adapters, const Selection& selection,
                   Memory& memory) {
  Roster roster;
  for (const Adapter& adapter : adapters) {
    for (const Port& port : adapter.ports) {
      settle_use(roster.links.emplace_back(Link{&adapter, &port, selection.use_of(adapter, port)}), selection, memory);
    }
  }
  // In a pod that sees only its own, virtual functions are the adapters.
  if (std::ranges::count(roster.links, Use::jobs, &Link::use) == 0) {
    for (Link& link : roster.links) link.use = link.use == Use::virtual_function ? Use::jobs : link.use;
  }

  Strings present;
  Strings newcomers;
  Strings left_alone;
  for (Link& link : roster.links) {
    std::string identity = identity_of(link);
    if (link.use != Use::jobs && link.use != Use::management) {
      left_alone.push_back(std::move(identity));
      continue;
    }
    if (is_among(identity, present)) identity += " " + link.adapter->name;
    const bool is_known = memory.ports.contains(identity);
    if (!is_known) newcomers.push_back(link.port->name());
    if (is_known || memory.ports.size() < Memory::port_limit) remember(link, identity, memory);
    present.push_back(std::move(identity));
  }

  std::erase_if(memory.ports, [&](const auto& entry) {
    const auto& [identity, port] = entry;
    if (is_among(identity, present)) return false;
    // New hardware under the old name is its replacement.
    return !port.seen_active || port.is_virtual_function || is_among(identity, left_alone) ||
           is_among(port.name, newcomers) ||
           selection.excludes({port.name, std::string(before(port.name, "/")), port.pci_address, port.interface}) ||
           joined_a_bond(files, port, roster.links);
  });
  for (const auto& [identity, port] : memory.ports) {
    if (!is_among(identity, present)) (is_lent(files, port) ? roster.lent : roster.gone).push_back({identity, &port});
  }
  return roster;
}

}  // namespace accelvitals::rdma
