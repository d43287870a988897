#include "node/nvidia/driver_stack.hpp"

#include "base/format.hpp"
#include "node/nvidia/reasons.hpp"

namespace accelvitals::nvidia {

std::string DriverStack::device_node(std::string_view name) const { return text("{}/{}", device_dir, name); }

Finding DriverStack::unloaded(Key key, std::string_view name) const {
  const bool is_lazy = sets_itself_up;
  return found(reasons::module_not_loaded, std::move(key),
               text("Kernel module {} is not loaded{}.", name, is_lazy ? "; the first job will load it" : ""),
               text("Unless an upgrade is under way, run `modprobe {0}`{1}; `dmesg` says why if that fails. To load it "
                    "at boot: "
                    "`echo {0} > /etc/modules-load.d/{0}.conf`.",
                    name, in_container ? " on the host" : ""))
      .as(is_lazy ? Status::warn : Status::fail);
}

Finding DriverStack::missing_node(Key key, std::string_view what) const {
  const bool is_lazy = makes_nodes;
  return found(reasons::device_node_missing, std::move(key),
               text("{} is missing{}.", what, is_lazy ? "; the first job will create it" : ""),
               in_container ? "Run `nvidia-modprobe -c 0 -u` on the host, and start the container again with "
                              "the NVIDIA runtime and a GPU."
                            : "Run `nvidia-smi -L && nvidia-modprobe -c 0 -u` as root, now and at boot.")
      .as(is_lazy ? Status::warn : Status::fail);
}

}  // namespace accelvitals::nvidia
