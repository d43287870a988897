#include "rdma_link/cabling.hpp"

#include "base/format.hpp"
#include "rdma_link/reasons.hpp"
#include "support/pci.hpp"
#include "support/rdma/network.hpp"

namespace accelvitals::rdma {
namespace {

struct PcieLink {
  double gigatransfers = 0;
  int lanes = 0;

  [[nodiscard]] bool is_known() const { return gigatransfers > 0 && lanes > 0 && lanes <= 32; }
  [[nodiscard]] bool is_below(const PcieLink& other) const {
    return gigatransfers < other.gigatransfers || lanes < other.lanes;
  }
  [[nodiscard]] std::string str() const { return text("{:g} GT/s x{}", gigatransfers, lanes); }
};

/// `which` is "current" or "max".
PcieLink read_link(const NodeFiles& function, const char* which) {
  return {parse_decimal(before(function.value(text("/{}_link_speed", which)), " ")).value_or(0),
          parse_integer(function.value(text("/{}_link_width", which))).value_or(0)};
}

bool is_function(const std::string& path) { return parse_pci_address(base_name(path)).has_value(); }

bool is_dead_member(const NodeFiles& files, const std::string& member) {
  const std::string status = files.value(interface_folder(member) + "/bonding_slave/mii_status");
  return status == "down" ||
         is_among(files.value(interface_folder(member) + "/operstate"), Strings{"down", "lowerlayerdown"});
}

}  // namespace

std::optional<Finding> judge_bond(const NodeFiles& files, const Port& port) {
  if (port.transport == Transport::infiniband || port.interfaces.empty()) return std::nullopt;
  const std::string& bond = port.interfaces.front();
  const Strings members = words(files.value(interface_folder(bond) + "/bonding/slaves"));
  if (members.empty()) return std::nullopt;
  Strings dead = members;
  std::erase_if(dead, [&](const auto& member) { return !is_dead_member(files, member); });
  const Key key{"bond", port.name()};
  if (dead.empty()) return passed(key, text("Every member of {} has a link.", bond)).with("members", join(members));
  return found(reasons::bond_degraded, key,
               text("{} runs on {} of the {} members of {}: there is no link on {}.", port.name(),
                    members.size() - dead.size(), members.size(), bond, list_in_prose(dead)),
               text("Check the cable and the switch port. `ethtool {}` says more.", shell_word(dead.front())));
}

std::optional<Finding> judge_pcie(const NodeFiles& files, const Adapter& adapter) {
  if (adapter.pci_address.empty() || adapter.is_virtual_function) return std::nullopt;
  const Key key{"pcie", adapter.name};
  std::optional<Finding> finding;
  // A link joins a function to the port above it. What lies between a switch's own two ports is no link.
  for (std::string lower = files.trace(adapter.folder() + "/device").path;
       is_function(lower) && is_function(parent_folder(lower)); lower = parent_folder(parent_folder(lower))) {
    const NodeFiles function = files.subtree(lower);
    const PcieLink current = read_link(function, "current");
    const PcieLink own = read_link(function, "max");
    if (!current.is_known() || !own.is_known()) continue;
    if (current.is_below(own)) {
      const PcieLink above = read_link(files.subtree(parent_folder(lower)), "max");
      if (!above.is_known()) continue;
      const PcieLink possible{std::min(own.gigatransfers, above.gigatransfers), std::min(own.lanes, above.lanes)};
      if (current.is_below(possible)) {
        if (is_guest(files)) return found(reasons::not_supported, key, "A virtual machine does not see the real slot.");
        return found(
            reasons::nic_pcie_degraded, key,
            text("On the way to {}, the PCIe link from {} to {} runs at {}, although both ends can do {}.",
                 adapter.name, base_name(parent_folder(lower)), base_name(lower), current.str(), possible.str()),
            "Power-cycle the node. If that does not help, reseat the card and its riser, and check the slot's BIOS "
            "settings.");
      }
    }
    if (!finding) finding = passed(key, text("The PCIe link runs at {}.", current.str()));
  }
  return finding;
}

}  // namespace accelvitals::rdma
