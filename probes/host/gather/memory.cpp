#include "base/format.hpp"
#include "host/gather/gather.hpp"

namespace accelvitals::host {

HostMemory read_memory(const NodeFiles& files) {
  const auto count = [&](const std::string& file) { return parse_integer<std::uint64_t>(files.value(file)); };
  HostMemory memory;
  for (const auto& folder : files.glob("/sys/devices/system/edac/mc", "mc[0-9]*")) {
    const auto uncorrectable = count(folder + "/ue_count");
    if (!uncorrectable) continue;
    memory.controllers.push_back({.name = base_name(folder),
                                  .uncorrectable = *uncorrectable,
                                  .correctable = count(folder + "/ce_count").value_or(0)});
    if (*uncorrectable == 0) continue;
    for (const auto& file : files.glob(folder, "*/dimm_ue_count")) {
      const std::string dimm = parent_folder(file);
      memory.dimms.push_back({text("{}/{}", base_name(folder), base_name(dimm)), files.value(dimm + "/dimm_label"),
                              count(file).value_or(0), count(dimm + "/dimm_ce_count").value_or(0)});
    }
  }
  const std::string totals = files.read("/proc/meminfo").value_or("");
  memory.corrupted_kib = parse_integer<std::uint64_t>(trim(before(after(totals, "HardwareCorrupted:"), "kB")));
  return memory;
}

}  // namespace accelvitals::host
