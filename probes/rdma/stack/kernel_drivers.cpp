#include "rdma/stack/kernel_drivers.hpp"

#include "base/format.hpp"
#include "rdma/reasons.hpp"
#include "support/hardware.hpp"
#include "support/packages.hpp"
#include "support/pci.hpp"

namespace accelvitals::rdma {
namespace {

constexpr std::uint32_t amazon = 0x1d0f;
constexpr std::uint32_t ethernet_class = 0x0200;

bool is_efa(const PciDevice& function) { return function.vendor == amazon && function.device >> 4U == 0xefa; }

/// An Ethernet adapter has a use without RDMA.
bool is_for_rdma_only(const PciDevice& function) {
  return is_efa(function) ||
         (function.vendor == PciDevice::mellanox && (function.kind == 0x0207 || function.kind == 0x0c06));
}

bool can_do_rdma(const PciDevice& function) {
  const bool is_connectx = function.vendor == PciDevice::mellanox && function.kind == ethernet_class &&
                           !function.driver.starts_with("mlxsw");
  return (is_connectx || is_for_rdma_only(function)) && !function.is_virtual_function && !function.is_passed_through();
}

std::string kernel_release(const NodeFiles& files) { return files.value("/proc/sys/kernel/osrelease"); }

/// Nothing where the node shows no list of modules.
std::optional<bool> is_installed(const NodeFiles& files, const std::string& module) {
  const auto index = files.read(text("/lib/modules/{}/modules.dep", kernel_release(files)), 16 << 20);
  if (!index) return std::nullopt;
  return contains(*index, text("/{}.ko", module));
}

/// The file that keeps a module from loading by itself; empty if none does.
std::string blocked_by(const NodeFiles& files, const std::string& module) {
  for (const char* folder : {"/etc/modprobe.d", "/run/modprobe.d", "/lib/modprobe.d"}) {
    for (const auto& file : files.glob(folder, "*.conf")) {
      for (const auto& line : lines(files.read(file).value_or(""))) {
        const Strings fields = words(line);
        if (fields.size() >= 2 && (fields[0] == "blacklist" || fields[0] == "install") &&
            replace_all(fields[1], "-", "_") == module)
          return file;
      }
    }
  }
  return "";
}

Finding without_device(const NodeFiles& files, const PciDevice& function) {
  std::string module = is_efa(function) ? "efa" : "mlx5_core";
  if (function.driver.ends_with("_core")) module = replace_all(function.driver, "_core", "_ib");
  const std::string gap = function.driver.empty() ? "no kernel driver is bound to it"
                                                  : text("{} has made no RDMA device of it", function.driver);
  const bool is_loaded = files.exists("/sys/module/" + module);
  std::string fix = text("`dmesg | grep {}` says why {} did not take it.", function.address, module);
  if (function.kind == ethernet_class && !function.driver.empty())
    fix += text(" RoCE may be off: `devlink dev param show pci/{} name enable_roce`.", function.address);
  return found(reasons::nic_driver_missing, {"devices", "", function.address},
               text("The adapter at {} is on the PCI bus, but {}{}.", function.address, gap,
                    is_loaded ? "" : text(": {} is not loaded", module)),
               is_loaded ? fix : how_to_load(files, module))
      .with("pci_id", text("{:04x}:{:04x}", function.vendor, function.device));
}

}  // namespace

Findings judge_kernel_drivers(const NodeFiles& files, const std::vector<Adapter>& adapters, const Selection& selection,
                              std::size_t expected) {
  std::vector<PciDevice> functions = pci_devices(files, {PciDevice::mellanox, amazon});
  std::erase_if(functions, [](const PciDevice& function) { return !can_do_rdma(function); });
  // By slot, since a bond has one device for two functions. Unlike the device, its uverbs entry shows in any namespace.
  Strings served;
  std::size_t active = 0;
  for (const Adapter& adapter : adapters) {
    if (!adapter.pci_address.empty()) served.emplace_back(before(adapter.pci_address, "."));
    for (const Port& port : adapter.ports)
      active += port.is_active() && selection.use_of(adapter, port) == Use::jobs ? 1U : 0U;
  }
  for (const PciDevice& function : functions) {
    if (files.exists(function.folder() + "/infiniband") || files.exists(function.folder() + "/infiniband_verbs"))
      served.emplace_back(before(function.address, "."));
  }

  Findings findings;
  for (const PciDevice& function : functions) {
    if (is_among(before(function.address, "."), served) || selection.excludes({function.address})) continue;
    const bool is_needed = expected > 0 ? active < expected : is_for_rdma_only(function) && active == 0;
    const bool is_odd = is_for_rdma_only(function) || function.driver.empty();
    const Status unneeded = is_odd ? Status::warn : Status::skip;
    // A plain Ethernet adapter explains a shortfall only where it is all that the node has.
    const bool fails = is_needed && (is_odd || active == 0);
    findings.push_back(without_device(files, function).as(fails ? Status::fail : unneeded));
  }
  return findings;
}

bool loads_on_first_use(const NodeFiles& files, const std::string& module) {
  // A container's /dev would not get the new node.
  return !is_container(files) && files.value("/proc/sys/kernel/modprobe").ends_with("modprobe") &&
         files.value("/proc/sys/kernel/modules_disabled") != "1" && is_installed(files, module).value_or(false) &&
         blocked_by(files, module).empty();
}

std::string how_to_load(const NodeFiles& files, const std::string& module) {
  std::string load = text("`modprobe {0} && echo {0} >>/etc/modules-load.d/rdma.conf`", module);
  if (is_container(files)) return text("On the host, run {}; then start this container anew.", load);
  if (const std::string file = blocked_by(files, module); !file.empty())
    return text("Take {} out of {}, then run {}.", module, file, load);
  if (is_installed(files, module).value_or(true)) return text("Run {}.", load);
  const Packages packages = detect_packages(files);
  const std::string release = kernel_release(files);
  const std::string deb = packages.family() == Packages::Family::ubuntu ? "linux-modules-extra-" : "linux-image-";
  return text("Kernel {} has no such module. Get it with {}, or rebuild OFED for this kernel; then run {}.", release,
              packages.install({deb + release}, {"kernel-modules-" + release}), load);
}

}  // namespace accelvitals::rdma
