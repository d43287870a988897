#include "support/rdma/selection.hpp"

#include "base/format.hpp"
#include "support/rdma/network.hpp"
#include "support/rdma/reasons.hpp"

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

SwitchBridges::SwitchBridges(const NodeFiles& files, const std::vector<Adapter>& adapters, std::string_view kept) {
  const Strings answers = words(kept);
  for (const Adapter& adapter : adapters) {
    if (adapter.pci_address.empty() || adapter.is_virtual_function ||
        adapter.ports.front().transport != Transport::infiniband)
      continue;
    if (is_among(adapter.pci_address + "=0", answers)) {
      marked_[adapter.pci_address] = false;
    } else if (is_among(adapter.pci_address + "=1", answers)) {
      marked_[adapter.pci_address] = true;
    } else if (const Descriptor data = files.open(adapter.folder() + "/device/vpd")) {
      marked_[adapter.pci_address] = contains(read_up_to(data.get(), 4096).value_or(""), "SMDL=SW_MNG");
    }
  }
}

// Only some of a bridge's functions carry the mark.
bool SwitchBridges::has(std::string_view pci_address) const {
  return std::ranges::any_of(marked_, [&](const auto& function) {
    return function.second && before(function.first, ".") == before(pci_address, ".");
  });
}

std::string SwitchBridges::encode() const {
  Strings answers;
  for (const auto& [address, is_marked] : marked_) answers.push_back(text("{}={:d}", address, is_marked));
  return join(answers, " ");
}

Selection::Selection(const Run& run, const NodeFiles& files, SwitchBridges bridges, const std::string& prefix)
    : include_(run.settings((prefix + "include").c_str())),
      exclude_(run.settings((prefix + "exclude").c_str())),
      management_(management_interfaces(files)),
      bridges_(std::move(bridges)) {}

bool Selection::excludes(const Strings& names) const {
  return excludes_by_name(names) || (!include_.empty() && !any_matches(include_, names));
}

bool Selection::excludes_by_name(const Strings& names) const { return any_matches(exclude_, names); }

bool Selection::includes(const Adapter& adapter, const Port& port) const {
  return any_matches(include_, names_of(adapter, port));
}

Use Selection::use_of(const Adapter& adapter, const Port& port) const {
  if (excludes(names_of(adapter, port))) return Use::excluded;
  if (bridges_.has(adapter.pci_address)) return Use::nvswitch_bridge;
  // Only netlink tells a sub-device's type, so the name that the driver gives it has to do.
  if (matches("smi[0-9]*", adapter.name)) return Use::sub_device;
  if (!include_.empty()) return Use::jobs;
  if (std::ranges::any_of(port.interfaces, [&](const auto& name) { return is_among(name, management_); }))
    return Use::management;
  return adapter.is_virtual_function ? Use::virtual_function : Use::jobs;
}

std::size_t expected_ports(const Run& run) {
  return parse_integer<std::size_t>(run.setting("expect.rdma_ports").value_or("")).value_or(0);
}

}  // namespace accelvitals::rdma
