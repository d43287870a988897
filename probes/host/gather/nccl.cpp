#include "base/format.hpp"
#include "host/gather/gather.hpp"
#include "node/nvidia/nccl_conf.hpp"

namespace accelvitals::host {

NcclConfig read_nccl_config(const NodeFiles& files) {
  auto settings = read_nccl_conf(files);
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
