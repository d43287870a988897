#include "support/nvidia/access.hpp"

#include "support/hardware.hpp"
#include "support/nvidia/driver_library.hpp"
#include "support/nvidia/driver_stack.hpp"
#include "support/vendor_library.hpp"

namespace accelvitals::nvidia {
namespace {

bool is_mps_running(const Node& node) {
  const NodeFiles& files = node.files();
  if (!files.exists(node.variable("CUDA_MPS_PIPE_DIRECTORY").value_or("/tmp/nvidia-mps") + "/control")) return false;
  // The socket outlives a killed daemon, but a container may simply not see the process.
  return node.layout().in_container || !files.exists("/proc/1") ||
         !processes_named(files, "nvidia-cuda-mps-control").empty();
}

std::string objection_if_usable(const Node& node, const DriverLibrary& library, const Strings& opened_later) {
  const Library* usable = library.usable();
  return usable != nullptr ? objection_to_loading(node.driver_loader(), *usable, opened_later) : "";
}

}  // namespace

AccessFacts read_access(const Node& node, Api api) {
  const NodeFiles& files = node.files();
  AccessFacts access{.layout = node.layout(), .stack = read_driver_stack(node), .has_gpu = has_gpu(files)};
  access.has_control_node = files.exists(access.stack.device_node("nvidiactl"));
  if (!access.layout.is_wsl()) access.control_node_error = device_access_error(node, "nvidiactl");
  access.nvml_library = find_driver_library(node.driver_loader(), libnvml);
  access.nvml_objection = objection_if_usable(node, access.nvml_library, {libcuda});
  if (api == Api::nvml) return access;

  access.has_uvm_node = files.exists(access.stack.device_node("nvidia-uvm"));
  access.is_mps_running = is_mps_running(node);
  access.cuda_library = find_driver_library(node.driver_loader(), libcuda);
  access.cuda_objection =
      objection_if_usable(node, access.cuda_library, {libjit, "libnvidia-nvvm.so.4", "libnvidia-nvvm70.so.4"});
  return access;
}

}  // namespace accelvitals::nvidia
