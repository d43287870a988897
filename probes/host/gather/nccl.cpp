#include "base/format.hpp"
#include "host/gather/gather.hpp"

namespace accelvitals::host {

NcclConfig read_nccl_config(const NodeFiles& files) {
  std::map<std::string, std::string> settings;
  const std::string content = files.read("/etc/nccl.conf").value_or("");
  // In NCCL too, the first line for a name counts.
  for (const auto& line : lines(without_bom(content)))
    settings.try_emplace(std::string(trim(before(line, "="))), printable(trim(after(line, "=")), 1024));

  NcclConfig config{.socket_interfaces = settings["NCCL_SOCKET_IFNAME"]};
  if (parse_integer(settings["NCCL_IB_DISABLE"]).value_or(0) == 0) config.adapters = settings["NCCL_IB_HCA"];
  if (!config.socket_interfaces.empty()) config.interfaces = files.list("/sys/class/net");
  if (config.adapters.empty()) return config;
  for (const auto& adapter : files.list("/sys/class/infiniband")) {
    for (const auto& port : files.list(text("/sys/class/infiniband/{}/ports", adapter)))
      config.ports.push_back(text("{}:{}", adapter, port));
  }
  return config;
}

}  // namespace accelvitals::host
