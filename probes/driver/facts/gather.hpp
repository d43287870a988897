// Reads the facts. Nothing here opens a device node, or a file that calls into the NVIDIA driver.
#pragma once

#include "driver/facts/facts.hpp"
#include "driver/memory.hpp"

namespace accelvitals::driver {

Facts gather(const Node& node, Expectations expect, Memory& memory);

Inventory read_inventory(const NodeFiles& files, Memory& memory);

Kernel read_kernel(const NodeFiles& files, const std::string& release, Memory& memory);
std::string next_kernel_release(const NodeFiles& files, const std::string& running);

struct ModprobeRule {
  std::string file;
  Strings words;
};
/// The lines of modprobe.d that are about the module "nvidia".
std::vector<ModprobeRule> modprobe_rules(const NodeFiles& files);
Loading read_loading(const NodeFiles& files, const ModuleFile& module);
std::string signature_enforcement(const NodeFiles& files);
Firmware read_firmware(const Facts& facts);

Installers read_installers(const NodeFiles& files, const std::optional<Version>& version);
Build read_build(const NodeFiles& files, const std::string& release);

/// The packages of the driver, where dpkg keeps the record.
std::vector<Package> read_packages(const NodeFiles& files, Memory& memory);
/// The last time that a package log shows this version of the driver being installed.
std::optional<Upgrade> read_upgrade(const NodeFiles& files, const Version& version);

DeviceNodes read_device_nodes(const Facts& facts);
Strings read_holders(const NodeFiles& files);
std::vector<CdiSpec> read_cdi_specs(const NodeFiles& files, Memory& memory);
Fabric read_fabric(const Facts& facts, Memory& memory);

std::optional<WallTime> time_written(const NodeFiles& files, const std::string& path);
/// A value from /proc/driver/nvidia/params, without its quotes.
std::string module_parameter(const NodeFiles& files, std::string_view name);

}  // namespace accelvitals::driver
