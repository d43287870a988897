#include "support/pci.hpp"

#include <fcntl.h>

#include "base/format.hpp"

namespace accelvitals {
namespace {

/// A server has hundreds of functions, so this skips the walk through the node's root. sysfs's links are relative.
bool is_of_another_vendor(const Descriptor& bus, const std::string& address,
                          const std::vector<std::uint32_t>& vendors) {
  const Descriptor file(
      ::openat(bus.get(), (address + "/vendor").c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  const auto vendor = file ? parse_integer<std::uint32_t>(read_up_to(file.get(), 6).value_or(""), 16) : std::nullopt;
  return vendor && !is_among(*vendor, vendors);
}

}  // namespace

std::vector<PciDevice> pci_devices(const NodeFiles& files, const std::vector<std::uint32_t>& vendors) {
  std::vector<PciDevice> all;
  const Descriptor bus(::open(files.host_path("/sys/bus/pci/devices").c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  for (const auto& address : files.list("/sys/bus/pci/devices")) {
    if (is_of_another_vendor(bus, address, vendors)) continue;
    PciDevice function;
    function.address = address;
    const auto number = [&](const char* file) {
      return parse_integer<std::uint32_t>(files.value(function.folder() + file), 16).value_or(0);
    };
    function.vendor = number("/vendor");
    if (!is_among(function.vendor, vendors)) continue;
    function.device = number("/device");
    function.kind = number("/class") >> 8U;
    function.driver = base_name(files.link_target(function.folder() + "/driver").value_or(""));
    if (function.driver.empty()) function.reserved_for = files.value(function.folder() + "/driver_override");
    function.is_virtual_function = files.link_target(function.folder() + "/physfn").has_value();
    all.push_back(std::move(function));
  }
  std::ranges::sort(all, {}, &PciDevice::address);
  return all;
}

std::optional<std::string> parse_pci_address(std::string_view spelling) {
  const Strings fields = split(before(spelling, "."), ':');
  if (fields.size() != 3) return std::nullopt;
  const auto domain = parse_integer<std::uint32_t>(fields[0], 16);
  const auto bus = parse_integer<std::uint8_t>(fields[1], 16);
  const auto slot = parse_integer<std::uint8_t>(fields[2], 16);
  const auto function = parse_integer<std::uint8_t>(contains(spelling, ".") ? after(spelling, ".") : "0", 16);
  if (!domain || !bus || !slot || !function) return std::nullopt;
  return text("{:04x}:{:02x}:{:02x}.{:x}", *domain, *bus, *slot, *function);
}

}  // namespace accelvitals
