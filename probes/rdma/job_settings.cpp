#include "rdma/job_settings.hpp"

#include <linux/pci_regs.h>

#include <cstring>

#include "base/format.hpp"
#include "rdma/loopback/path.hpp"
#include "rdma/reasons.hpp"
#include "support/pci.hpp"
#include "support/rdma/network.hpp"

namespace accelvitals::rdma {
namespace {

constexpr const char* pin_name = "NCCL_IB_GID_INDEX";

struct Pin {
  int index = -1;
  std::string source;
};

Pin find_pin(const Node& node) {
  if (const auto value = node.variable(pin_name)) return {parse_integer(*value).value_or(-1), "the environment"};
  for (const auto& line : lines(node.files().read("/etc/nccl.conf").value_or(""))) {
    if (before(line, "=") == pin_name) return {parse_integer(after(line, "=")).value_or(-1), "/etc/nccl.conf"};
  }
  return {};
}

std::optional<Finding> judge_pin(const NodeFiles& files, const Port& port, const Pin& pin) {
  const std::vector<Gid> table = read_gids(files, port);
  const auto is_routable = [](const Gid& gid) { return gid.is_v2 && !gid.address.is_link_local(); };
  const auto good = std::ranges::find_if(table, is_routable);
  if (good == table.end()) return std::nullopt;
  const Key key{"gid_index", port.name()};
  const auto pinned = std::ranges::find(table, pin.index, &Gid::index);
  if (pinned != table.end() && is_routable(*pinned))
    return passed(key, text("{}={} is RoCE v2 on {}.", pin_name, pin.index, pinned->address.str()));
  std::string fault = "empty";
  if (pinned != table.end()) fault = pinned->is_v2 ? "link-local" : "RoCE v1";
  return found(reasons::gid_index_wrong, key,
               text("{} is {} in {}, but that entry of {} is {}; {} is at index {}.", pin_name, pin.index, pin.source,
                    port.name(), fault, good->address.str(), good->index),
               text("Remove {} from {}: NCCL 2.21 and later choose by content, and indices move when addresses change.",
                    pin_name, pin.source));
}

/// Nothing if the capability cannot be read.
std::optional<bool> redirects_peers(const NodeFiles& files, const std::string& bridge) {
  const std::string config = files.read(bridge + "/config", PCI_CFG_SPACE_EXP_SIZE).value_or("");
  if (config.size() < PCI_CFG_SPACE_EXP_SIZE) return std::nullopt;
  std::size_t offset = PCI_CFG_SPACE_SIZE;
  for (int seen = 0; seen < 512 && offset >= PCI_CFG_SPACE_SIZE && offset + 8 <= config.size(); ++seen) {
    std::array<std::uint32_t, 2> capability{};
    std::memcpy(capability.data(), &config[offset], sizeof capability);
    if (PCI_EXT_CAP_ID(capability[0]) == PCI_EXT_CAP_ID_ACS)
      return (capability[1] >> 16U & (PCI_ACS_RR | PCI_ACS_CR)) != 0;
    offset = PCI_EXT_CAP_NEXT(capability[0]);
  }
  return false;
}

/// The bridges that traffic between two functions crosses, if it can stay below a switch. Paths are real ones.
Strings bridges_between(const std::string& one, const std::string& other) {
  const auto is_function = [](const std::string& path) { return parse_pci_address(base_name(path)).has_value(); };
  Strings bridges;
  for (const auto& [from, to] : {std::pair{one, other}, std::pair{other, one}}) {
    std::string above = parent_folder(from);
    for (; is_function(above) && !to.starts_with(above + "/"); above = parent_folder(above)) bridges.push_back(above);
    if (!is_function(above)) return {};
  }
  return bridges;
}

}  // namespace

Findings judge_pinned_gid(const Node& node, const std::vector<Adapter>& adapters) {
  const Pin pin = find_pin(node);
  Findings findings;
  for (const Adapter& adapter : adapters) {
    for (const Port& port : adapter.ports) {
      if (pin.index < 0 || port.transport != Transport::roce || !port.is_active()) continue;
      if (auto finding = judge_pin(node.files(), port, pin)) findings.push_back(std::move(*finding));
    }
  }
  return findings;
}

Findings judge_acs(const NodeFiles& files, const std::vector<Adapter>& adapters) {
  // A guest needs ACS, and so do the Arm systems whose adapters have a direct path to the GPU.
  if (is_guest(files) || contains(files.read("/proc/cpuinfo", 4096).value_or(""), "CPU implementer")) return {};
  Strings bridges;
  for (const PciDevice& gpu : pci_devices(files, {PciDevice::nvidia})) {
    for (const Adapter& adapter : adapters) {
      if (!gpu.is_nvidia_gpu() || gpu.is_passed_through() || adapter.pci_address.empty()) continue;
      for (auto& bridge :
           bridges_between(files.trace(gpu.folder()).path, files.trace(adapter.folder() + "/device").path))
        add_unique(bridges, std::move(bridge));
    }
  }
  Strings redirecting;
  bool any_read = false;
  for (const auto& bridge : bridges) {
    const auto redirects = redirects_peers(files, bridge);
    any_read |= redirects.has_value();
    if (redirects.value_or(false)) redirecting.push_back(base_name(bridge));
  }
  if (bridges.empty()) return {};
  if (!any_read)
    return {found(reasons::not_supported, {"acs"}, "Reading the PCIe switches' ACS bits needs CAP_SYS_ADMIN.")};
  if (redirecting.empty()) return {passed({"acs"}, "The PCIe switches let adapters and GPUs talk directly.")};
  return {
      found(reasons::acs_enabled, {"acs"},
            text("ACS sends traffic between adapters and GPUs through the CPU, at {}.", list_in_prose(redirecting, 4)),
            text("Unless this host runs virtual machines, turn ACS off in the BIOS, or at each boot with "
                 "`for port in {}; do setpci -s $port ECAP_ACS+6.w=0; done`.",
                 join(redirecting, " ")))};
}

}  // namespace accelvitals::rdma
