#include "daemon/control/device_names.hpp"

#include "base/format.hpp"
#include "daemon/config/config.hpp"

namespace accelvitals {
namespace {

/// As lspci (3b:00.0), nvidia-smi (00000000:3B:00.0) or an Xid line (PCI:0000:3b:00) spells it.
bool spells_pci_address(std::string_view lower, const std::string& address) {
  const std::string word(lower.starts_with("pci:") ? after(lower, ":") : lower);
  if (!contains(word, ":")) return false;
  const std::string whole = contains(word, ".") ? word : word + ".0";
  return address == whole || address == "0000:" + whole || "0000" + address == whole;
}

/// sysfs writes a088:c203:0018:0000, and ibstat 0xa088c20300180000.
std::string guid_digits(std::string_view lower) {
  return replace_all(std::string(lower.starts_with("0x") ? lower.substr(2) : lower), ":", "");
}

bool is_name_of_device(const std::string& typed, const Device& device) {
  const std::string lower = lowercase(typed);
  const auto is = [&](const std::string& name) { return !name.empty() && lowercase(name) == lower; };
  return spells_pci_address(lower, device.device) || is(device.index) || is(device.short_name()) ||
         is(replace_all(device.short_name(), " ", "")) || is(device.full_name()) || is(device.uuid) ||
         is(std::string(device.uuid.starts_with("GPU-") ? after(device.uuid, "-") : "")) || is(device.serial) ||
         (!device.interface.empty() && typed == device.interface) ||
         (!device.guid.empty() && guid_digits(lower) == guid_digits(lowercase(device.guid)));
}

}  // namespace

std::string resolve_device(const std::string& typed, const std::vector<Device>& devices, const Strings& other_names) {
  Strings names = other_names;
  for (const Device& device : devices) {
    add_unique(names, device.device);
    add_unique(names, std::string(before(device.device, "/")));
  }
  if (is_among(typed, names)) return typed;

  Strings meant;
  for (const Device& device : devices) {
    if (is_name_of_device(typed, device)) add_unique(meant, device.device);
  }
  const std::string lower = lowercase(typed);
  for (const auto& name : names) {
    if (name == lower || spells_pci_address(lower, name)) add_unique(meant, name);
  }
  if (meant.size() == 1) return meant.front();
  const std::string shown = printable(typed, 60);
  if (meant.empty()) {
    std::ranges::sort(names);
    throw UsageError(text("unknown device '{}'. This node has {}; `accelvitals devices` lists their other names", shown,
                          names.empty() ? "none" : list_in_prose(names, 32)));
  }
  throw UsageError(text("'{}' fits {}: {}. Give one of these names.", shown, counted(meant.size(), "device"),
                        list_in_prose(meant, 16)));
}

}  // namespace accelvitals
