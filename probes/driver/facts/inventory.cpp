#include "driver/facts/gather.hpp"
#include "support/hardware.hpp"
#include "support/pci.hpp"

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
}

void read_without_bus(const NodeFiles& files, Inventory& inventory) {
  inventory.is_from_bus = !has_gpu(files) && !files.list("/sys/bus/pci/devices").empty();
  if (!has_gpu(files)) return;
  Strings names = is_wsl(files) ? Strings{"/dev/dxg"} : files.list("/proc/driver/nvidia/gpus");
  if (names.empty()) names = files.glob("/dev/nvidia[0-9]*");
  for (auto& name : names) inventory.gpus.push_back({std::move(name)});
}

/// A GPU that went to a virtual machine has not been lost, and one that only moved to another address is not either.
void remember(const Inventory& inventory, Memory& memory) {
  std::erase_if(memory.gpus, [&](const auto& address) { return is_among(address, inventory.passed_through); });
  Strings working;
  for (const auto& gpu : inventory.gpus) {
    if (gpu.is_driven() && gpu.answers) working.push_back(gpu.address);
  }
  if (working.size() >= memory.gpus.size()) memory.gpus = std::move(working);
}

}  // namespace

Inventory read_inventory(const NodeFiles& files, Memory& memory) {
  Inventory inventory;
  read_bus(files, inventory);
  if (!inventory.is_from_bus) read_without_bus(files, inventory);
  if (inventory.is_from_bus) {
    remember(inventory, memory);
    inventory.seen_before = memory.gpus;
  }
  return inventory;
}

}  // namespace accelvitals::driver
