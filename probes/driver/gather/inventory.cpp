#include "driver/gather/gather.hpp"
#include "support/hardware.hpp"
#include "support/pci.hpp"
#include "support/pci_slots.hpp"

namespace accelvitals::driver {
namespace {

/// A lost device reads as all ones. In a virtual machine the ids are emulated, but revision and class are not.
bool answers(const NodeFiles& files, const PciDevice& device) {
  // Reading the header would wake a sleeping card.
  if (files.value(device.folder() + "/power/runtime_status").starts_with("suspend")) return true;
  const std::string header = files.read(device.folder() + "/config", 12).value_or("");
  const std::string_view ones = "\xff\xff\xff\xff";
  return header.size() < 12 || (!header.starts_with(ones) && !header.ends_with(ones));
}

void read_bus(const NodeFiles& files, Inventory& inventory) {
  const bool hosts_vgpus = is_vgpu_host(files);
  for (const auto& device : pci_devices(files, {PciDevice::nvidia})) {
    inventory.has_nvswitch |= device.is_nvswitch() && !device.is_passed_through();
    if (!device.is_nvidia_gpu()) continue;
    if (hosts_vgpus || device.is_passed_through()) {
      inventory.passed_through.push_back(device.address);
    } else {
      inventory.gpus.push_back(
          {device.address, {device.device}, device.driver, device.kind == 0x0300, answers(files, device)});
    }
  }
  inventory.is_from_bus = !inventory.gpus.empty() || !inventory.passed_through.empty();
  Strings addresses = inventory.passed_through;
  for (const Gpu& gpu : inventory.gpus) addresses.push_back(gpu.address);
  inventory.slots = pci_slots(files, addresses);
}

void read_without_bus(const NodeFiles& files, Inventory& inventory) {
  if (!has_gpu(files)) {
    inventory.is_from_bus = !files.list("/sys/bus/pci/devices").empty();
    return;
  }
  Strings names = is_wsl(files) ? Strings{"/dev/dxg"} : files.list("/proc/driver/nvidia/gpus");
  if (names.empty()) names = files.glob("/dev/nvidia[0-9]*");
  for (auto& name : names) inventory.gpus.push_back({std::move(name)});
}

/// By class, so that a server's own display adapter does not count.
Strings other_accelerators(const NodeFiles& files) {
  constexpr std::uint32_t amd = 0x1002;
  constexpr std::uint32_t habana = 0x1da3;
  Strings addresses;
  for (const auto& device : pci_devices(files, {amd, habana})) {
    if (device.kind == 0x0302 || device.kind == 0x0380 || device.kind == 0x1200) addresses.push_back(device.address);
  }
  return addresses;
}

}  // namespace

Inventory read_inventory(const NodeFiles& files) {
  Inventory inventory;
  read_bus(files, inventory);
  if (!inventory.is_from_bus) read_without_bus(files, inventory);
  if (inventory.gpus.empty()) inventory.unsupported = other_accelerators(files);
  return inventory;
}

}  // namespace accelvitals::driver
