#include "support/nvidia/driver_stack.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "base/format.hpp"
#include "support/hardware.hpp"
#include "support/nvidia/driver_library.hpp"
#include "support/nvidia/reasons.hpp"

namespace accelvitals::nvidia {
namespace {

constexpr const char* operator_root = "/run/nvidia/driver";

/// The folder is empty while the operator's container is down, and a link to / on a node with its own driver.
std::string separate_root(const NodeFiles& files) {
  if (!files.is_folder(text("{}/usr", operator_root)) || files.real_path(operator_root) == "/") return "";
  return Loader(files.subtree(operator_root), "").find(libcuda).library ? operator_root : "";
}

LoadedModule read_loaded_module(const NodeFiles& files) {
  LoadedModule module;
  if (is_wsl(files)) return module;
  const std::string banner = files.value("/proc/driver/nvidia/version");
  module.version = Version::find_in(banner);
  if (!module.version) module.version = Version::find_in(files.value("/sys/module/nvidia/version"));
  module.is_open = contains(banner, "Open Kernel Module");

  const auto listing = files.read("/proc/modules");
  const auto is_listed = [&](const char* name) {
    return contains("\n" + listing.value_or(""), text("\n{} ", name)) ||
           files.exists(text("/sys/module/{}/initstate", name));
  };
  // Where the list lacks a module that is plainly there, it is a sandbox's and proves nothing.
  if (module.version || is_listed("nvidia")) {
    module.state = LoadedModule::State::loaded;
  } else if (listing && !files.exists("/proc/driver/nvidia") && !files.list("/sys/bus/pci/devices").empty()) {
    module.state = LoadedModule::State::absent;
  }
  if (is_listed("nvidia_uvm")) {
    module.uvm = LoadedModule::State::loaded;
  } else if (listing && is_listed("nvidia")) {
    module.uvm = LoadedModule::State::absent;
  }
  return module;
}

bool has_setuid_helper(const NodeFiles& files) {
  const auto helper = files.status("/usr/bin/nvidia-modprobe");
  return helper && (helper->st_mode & S_ISUID) != 0 && helper->st_uid == 0;
}

}  // namespace

DriverStack::DriverStack(const Node& node)
    : files_(node.files()),
      folder_(separate_root(files_)),
      loader_(folder_.empty() ? node.loader() : Loader(files_.subtree(folder_), "")),
      module_(read_loaded_module(files_)),
      in_container_(is_container(files_)),
      sets_itself_up_(!in_container_ && has_setuid_helper(files_)),
      makes_nodes_(sets_itself_up_ &&
                   !contains(files_.read("/proc/driver/nvidia/params").value_or(""), "ModifyDeviceFiles: 0")) {}

std::string DriverStack::device_node(std::string_view name) const {
  const bool has_own_nodes = !folder_.empty() && files_.exists(folder_ + "/dev/nvidiactl");
  return text("{}/dev/{}", has_own_nodes ? folder_ : "", name);
}

int DriverStack::access_error(std::string_view name) const {
  const std::string path = files_.host_path(device_node(name));
  return !path.empty() && ::faccessat(AT_FDCWD, path.c_str(), R_OK | W_OK, AT_EACCESS) == 0 ? 0 : errno;
}

Finding DriverStack::unloaded(Key key, std::string_view name) const {
  const bool is_lazy = sets_itself_up();
  return found(reasons::module_not_loaded, std::move(key),
               text("Kernel module {} is not loaded{}.", name, is_lazy ? "; the first job will load it" : ""),
               text("Unless an upgrade is under way, run `modprobe {0}`{1}; `dmesg` says why if that fails. To load it "
                    "at boot: "
                    "`echo {0} > /etc/modules-load.d/{0}.conf`.",
                    name, in_container_ ? " on the host" : ""))
      .as(is_lazy ? Status::warn : Status::fail);
}

Finding DriverStack::missing_node(Key key, std::string_view what) const {
  const bool is_lazy = makes_nodes_;
  return found(reasons::device_node_missing, std::move(key),
               text("{} is missing{}.", what, is_lazy ? "; the first job will create it" : ""),
               in_container_ ? "Run `nvidia-modprobe -c 0 -u` on the host, and start the container again with "
                               "the NVIDIA runtime and a GPU."
                             : "Run `nvidia-smi -L && nvidia-modprobe -c 0 -u` as root, now and at boot.")
      .as(is_lazy ? Status::warn : Status::fail);
}

}  // namespace accelvitals::nvidia
