#include "model/rdma/selection.hpp"

#include "base/format.hpp"
#include "model/rdma/reasons.hpp"

namespace accelvitals::rdma {
namespace {

bool any_matches(const Strings& patterns, const Strings& names) {
  return std::ranges::any_of(patterns, [&](const auto& pattern) {
    return std::ranges::any_of(names, [&](const auto& name) { return !name.empty() && matches(pattern, name); });
  });
}

Strings names_of(const Adapter& adapter, const Port& port) {
  Strings names{adapter.name, port.name(), adapter.pci_address};
  append(names, port.interfaces);
  return names;
}

std::string_view description_of(Use use) {
  switch (use) {
    case Use::management: return "it carries the default route, so it is taken for the management NIC";
    case Use::virtual_function: return "virtual functions are judged by their physical ports";
    case Use::nvswitch_bridge: return "it manages the NVSwitches";
    case Use::sub_device: return "it is an adapter's subnet management interface";
    default: return "the config leaves it out";
  }
}

}  // namespace

Finding ignored(Key key, Use use) {
  return found(reasons::port_ignored, std::move(key), text("Left alone: {}.", description_of(use)));
}

PortFilter PortFilter::of(const Run& run, const std::string& prefix) {
  return {run.settings((prefix + "include").c_str()), run.settings((prefix + "exclude").c_str())};
}

Selection::Selection(const Inventory& inventory, PortFilter filter)
    : filter_(std::move(filter)), management_(inventory.management_interfaces) {
  // Only some of a bridge's functions carry the mark.
  for (const auto& [address, is_marked] : inventory.bridge_marks) {
    if (is_marked) bridge_slots_.emplace_back(before(address, "."));
  }
}

bool Selection::excludes(const Strings& names) const {
  return excludes_by_name(names) || (!filter_.include.empty() && !any_matches(filter_.include, names));
}

bool Selection::excludes_by_name(const Strings& names) const { return any_matches(filter_.exclude, names); }

bool Selection::includes(const Adapter& adapter, const Port& port) const {
  return any_matches(filter_.include, names_of(adapter, port));
}

Use Selection::use_of(const Adapter& adapter, const Port& port) const {
  if (excludes(names_of(adapter, port))) return Use::excluded;
  if (is_among(before(adapter.pci_address, "."), bridge_slots_)) return Use::nvswitch_bridge;
  // Only netlink tells a sub-device's type, so the name that the driver gives it has to do.
  if (matches("smi[0-9]*", adapter.name)) return Use::sub_device;
  if (!filter_.include.empty()) return Use::jobs;
  if (std::ranges::any_of(port.interfaces, [&](const auto& name) { return is_among(name, management_); }))
    return Use::management;
  return adapter.is_virtual_function ? Use::virtual_function : Use::jobs;
}

std::size_t expected_ports(const Run& run) {
  return parse_integer<std::size_t>(run.setting("expect.rdma_ports").value_or("")).value_or(0);
}

}  // namespace accelvitals::rdma
