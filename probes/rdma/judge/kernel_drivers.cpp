// The lowest steps: from a PCI function to an RDMA device, and the modules that make it usable.
#include "base/format.hpp"
#include "rdma/judge/plan.hpp"
#include "rdma/judge/rules.hpp"
#include "rdma/reasons.hpp"

namespace accelvitals::rdma {
namespace {

constexpr std::uint32_t ethernet_class = 0x0200;

bool is_efa(const PciDevice& function) { return function.vendor == amazon_vendor && function.device >> 4U == 0xefa; }

/// An Ethernet adapter has a use without RDMA.
bool is_for_rdma_only(const PciDevice& function) {
  return is_efa(function) ||
         (function.vendor == PciDevice::mellanox && (function.kind == 0x0207 || function.kind == 0x0c06));
}

KernelModule module_named(const Host& host, const std::string& name) {
  const auto module = std::ranges::find(host.modules, name, &KernelModule::name);
  return module != host.modules.end() ? *module : KernelModule{};
}

Finding without_device(const Host& host, const PciDevice& function) {
  const std::string module = module_for(function);
  const std::string gap = function.driver.empty() ? "no kernel driver is bound to it"
                                                  : text("{} has made no RDMA device of it", function.driver);
  const bool is_loaded = module_named(host, module).is_loaded;
  std::string fix = text("`dmesg | grep {}` says why {} did not take it.", function.address, module);
  if (function.kind == ethernet_class && !function.driver.empty())
    fix += text(" RoCE may be off: `devlink dev param show pci/{} name enable_roce`.", function.address);
  return found(reasons::nic_driver_missing, {"devices", "", function.address},
               text("The adapter at {} is on the PCI bus, but {}{}.", function.address, gap,
                    is_loaded ? "" : text(": {} is not loaded", module)),
               is_loaded ? fix : how_to_load(host, module))
      .with("pci_id", text("{:04x}:{:04x}", function.vendor, function.device));
}

}  // namespace

bool can_do_rdma(const PciDevice& function) {
  const bool is_connectx = function.vendor == PciDevice::mellanox && function.kind == ethernet_class &&
                           !function.driver.starts_with("mlxsw");
  return (is_connectx || is_for_rdma_only(function)) && !function.is_virtual_function && !function.is_passed_through();
}

std::string module_for(const PciDevice& function) {
  if (function.driver.ends_with("_core")) return replace_all(function.driver, "_core", "_ib");
  return is_efa(function) ? "efa" : "mlx5_core";
}

std::vector<PciDevice> functions_without_device(const Devices& devices) {
  // By slot, since a bond has one device for two functions.
  Strings served;
  for (const Adapter& adapter : devices.inventory.adapters) {
    if (!adapter.pci_address.empty()) served.emplace_back(before(adapter.pci_address, "."));
  }
  for (const auto& [function, has_rdma_entry] : devices.functions) {
    if (has_rdma_entry) served.emplace_back(before(function.address, "."));
  }
  std::vector<PciDevice> functions;
  for (const NicFunction& each : devices.functions) {
    if (!is_among(before(each.pci.address, "."), served)) functions.push_back(each.pci);
  }
  return functions;
}

Findings judge_kernel_drivers(const Devices& devices, const Host& host, const Options& options) {
  const std::size_t expected = options.expected_ports;
  const Selection selection(devices.inventory, options.filter, expected);
  const std::size_t active = selection.active_ports();
  Findings findings;
  for (const PciDevice& function : functions_without_device(devices)) {
    if (selection.excludes({function.address})) continue;
    const bool is_needed = expected > 0 ? active < expected : is_for_rdma_only(function) && active == 0;
    const bool is_odd = is_for_rdma_only(function) || function.driver.empty();
    const Status unneeded = is_odd ? Status::warn : Status::skip;
    // A plain Ethernet adapter explains a shortfall only where it is all that the node has.
    const bool fails = is_needed && (is_odd || active == 0);
    findings.push_back(without_device(host, function).as(fails ? Status::fail : unneeded));
  }
  return findings;
}

bool loads_on_first_use(const Host& host, const std::string& module) {
  const KernelModule known = module_named(host, module);
  // A container's /dev would not get the new node.
  return !host.layout.in_container && host.module_loader.ends_with("modprobe") && !host.are_modules_disabled &&
         known.is_installed.value_or(false) && known.blocked_by.empty();
}

std::string how_to_load(const Host& host, const std::string& module) {
  std::string load = text("`modprobe {0} && echo {0} >>/etc/modules-load.d/rdma.conf`", module);
  if (host.layout.in_container) return text("On the host, run {}; then start this container anew.", load);
  const KernelModule known = module_named(host, module);
  if (host.layout.packages.is_immutable())
    return text("Make the node's image and configuration load kernel module {} at boot, and reboot.", module);
  if (!known.blocked_by.empty()) return text("Take {} out of {}, then run {}.", module, known.blocked_by, load);
  if (known.is_installed.value_or(true)) return text("Run {}.", load);
  const Packages& packages = host.layout.packages;
  const std::string& release = host.layout.kernel_release;
  const std::string deb = packages.family() == Packages::Family::ubuntu ? "linux-modules-extra-" : "linux-image-";
  return text("Kernel {} has no such module. Get it with {}, or rebuild OFED for this kernel; then run {}.", release,
              packages.install({deb + release}, {"kernel-modules-" + release}), load);
}

}  // namespace accelvitals::rdma
