#include "daemon/machine.hpp"

#include <sys/utsname.h>
#include <zlib.h>

#include "base/format.hpp"
#include "base/node_files.hpp"

namespace accelvitals {
namespace {

/// Empty for the placeholders that some boards and images have.
std::string checksum_of(const std::string& id) {
  const bool is_placeholder = id.find_first_not_of("0-") == std::string::npos ||
                              id.find_first_not_of("f-") == std::string::npos || id == "uninitialized" ||
                              id == "03000200-0400-0500-0006-000700080009";
  return is_placeholder ? "" : text("{:08x}", ::crc32_z(0, reinterpret_cast<const Bytef*>(id.data()), id.size()));
}

std::optional<double> number_after(const std::string& content, std::string_view label) {
  return parse_decimal(before(trim(before(after(content, label), "\n")), " "));
}

}  // namespace

MachineId MachineId::of(const std::string& root) {
  const NodeFiles files(root);
  return {checksum_of(lowercase(files.value("/sys/class/dmi/id/product_uuid"))),
          checksum_of(lowercase(files.value("/etc/machine-id")))};
}

bool MachineId::is_other_than(const MachineId& other) const {
  if (!firmware.empty() && !other.firmware.empty()) return firmware != other.firmware;
  // Only root may read the board's UUID, and the machine-id alone may be that of a diskless node.
  return firmware == other.firmware && !system.empty() && !other.system.empty() && system != other.system;
}

std::string node_name(const std::string& root) {
  utsname own{};
  ::uname(&own);
  if (root.empty()) return printable(own.nodename);
  // A real /proc gives the reader's host name, which in a pod is the pod's.
  const NodeFiles files(root);
  std::string name = files.value("/proc/sys/kernel/hostname");
  if (const auto configured = files.value("/etc/hostname");
      !configured.empty() && (name.empty() || name == own.nodename))
    name = configured;
  return printable(name.empty() ? own.nodename : name, 255);
}

std::string boot_of(const std::string& root) {
  constexpr std::string_view file = "/proc/sys/kernel/random/boot_id";
  return printable(NodeFiles().value(file) + "/" + NodeFiles(root).value(file));
}

std::optional<Duration> uptime_of(const std::string& root) {
  const auto seconds = parse_integer<std::uint32_t>(before(NodeFiles(root).value("/proc/uptime"), "."));
  return seconds ? std::optional<Duration>(std::chrono::seconds(*seconds)) : std::nullopt;
}

std::string memory_shortage_of(const std::string& root) {
  constexpr double kib_per_mib = 1024;
  constexpr double most_stalled_percent = 25;
  const NodeFiles files(root);
  const std::string memory = files.read("/proc/meminfo", 4096).value_or("");
  const double needed = std::clamp(number_after(memory, "MemTotal:").value_or(0) / kib_per_mib / 100, 128.0, 2048.0);
  if (const auto available = number_after(memory, "MemAvailable:"); available && *available / kib_per_mib < needed)
    return text("{:.0f} MiB are available", *available / kib_per_mib);
  const auto stalled = number_after(files.read("/proc/pressure/memory", 4096).value_or(""), "full avg10=");
  return stalled >= most_stalled_percent ? text("all tasks wait for it {:.0f}% of the time", *stalled) : "";
}

}  // namespace accelvitals
