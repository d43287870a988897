#include "node/nvidia/granted_gpus.hpp"

#include <sys/sysmacros.h>

#include "base/format.hpp"
#include "node/nvidia/jobs.hpp"

namespace accelvitals::nvidia {
namespace {

/// By the names that the driver gives them: a container may get any GPU under the name nvidia0.
Strings nodes_within_reach(const Node& node) {
  Strings names;
  for (const auto& path : node.files().glob(node.layout().device_dir, "nvidia[0-9]*")) {
    const auto status = node.files().status(path);
    if (!status || device_access_error(node, base_name(path)) != 0) continue;
    add_unique(names, S_ISCHR(status->st_mode) ? text("nvidia{}", minor(status->st_rdev)) : base_name(path));
  }
  return names;
}

}  // namespace

Strings granted_gpus(const Run& run, const Node& node, const std::vector<PciDevice>& devices, const Key& key) {
  const NodeFiles& files = node.files();
  Strings held;
  for (const auto& device : devices) {
    if (device.is_nvidia_gpu() && device.driver == "nvidia") held.push_back(device.address);
  }
  const Strings nodes = nodes_within_reach(node);
  const auto names = run.step("read(/proc/driver/nvidia/gpus)", key, [&] { return gpu_node_names(files); });
  const bool has_all =
      nodes.size() >= held.size() && !contains(files.read("/proc/driver/nvidia/params").value_or(""), "GPU-");
  std::erase_if(held, [&](const std::string& address) {
    if (const auto name = names.find(address); name != names.end()) return !is_among(name->second, nodes);
    return !has_all || !files.is_folder("/proc/driver/nvidia/gpus/" + address);
  });
  return held;
}

}  // namespace accelvitals::nvidia
