#include "support/layout.hpp"

#include "base/format.hpp"
#include "model/nvidia/driver_library.hpp"
#include "support/elf/loader.hpp"
#include "support/hardware.hpp"
#include "support/packages.hpp"

namespace accelvitals {
namespace {

/// The operator's folder is empty while its container is down.
bool holds_driver(const NodeFiles& files, const std::string& root) {
  return files.is_folder(root + "/usr") && Loader(files.subtree(root), "").find(nvidia::libcuda).library;
}

std::string module_dir_in(const NodeFiles& tree) {
  return tree.is_folder("/lib/modules") ? "/lib/modules" : "/usr/lib/modules";
}

Strings firmware_dirs_of(const NodeLayout& layout) {
  Strings folders{"/lib/firmware", "/lib/firmware/updates", "/lib/firmware/" + layout.kernel_release,
                  "/lib/firmware/updates/" + layout.kernel_release};
  for (const char* folder : {"/usr/lib/firmware", "/lib/firmware"}) add_unique(folders, layout.driver_root + folder);
  return folders;
}

Place place_of(const NodeFiles& files, const NodeLayout& layout) {
  if (is_wsl(files)) return Place::wsl;
  if (!layout.driver_root.empty()) return Place::operator_host;
  if (layout.in_container || files.list("/sys/bus/pci/devices").empty()) return Place::guest;
  // Not every runtime leaves a marker. But a host has modules, or at least an init system and unmasked parameters.
  if (files.exists(text("/lib/modules/{}/modules.dep", layout.kernel_release))) return Place::host;
  if (!is_among(files.value("/proc/1/comm"), Strings{"systemd", "init"})) return Place::guest;
  return contains(files.read("/proc/driver/nvidia/params").value_or(""), "ModifyDeviceFiles: 0") ? Place::guest
                                                                                                 : Place::host;
}

}  // namespace

NodeLayout detect_layout(const NodeFiles& files, const LayoutSettings& settings) {
  NodeLayout layout;
  layout.in_container = is_container(files);
  layout.kernel_release = files.value("/proc/sys/kernel/osrelease");
  layout.packages = detect_packages(files);

  const bool has_operator = files.is_folder(operator_driver_root);
  // The operator makes its folder a link to / on a node that has a driver of its own.
  const bool operator_brings_driver = has_operator && files.real_path(operator_driver_root) != "/";
  if (has_operator || files.is_folder("/var/lib/kubelet") || files.is_folder("/home/kubernetes"))
    layout.jobs = JobPlace::pods;
  layout.awaits_installer = files.root().ends_with(operator_driver_root) ||
                            (has_operator ? operator_brings_driver : layout.jobs == JobPlace::pods);

  layout.driver_root = settings.driver_root;
  while (layout.driver_root.ends_with('/')) layout.driver_root.pop_back();
  if (settings.driver_root.empty() && operator_brings_driver && holds_driver(files, operator_driver_root))
    layout.driver_root = operator_driver_root;
  layout.driver_library_dirs = settings.driver_library_dirs;
  layout.driver_module_dir = layout.module_dir = module_dir_in(files);
  if (!layout.driver_root.empty()) {
    layout.driver_module_dir = module_dir_in(files.subtree(layout.driver_root));
    if (files.exists(layout.driver_root + "/dev/nvidiactl")) layout.device_dir = layout.driver_root + "/dev";
  }
  layout.firmware_dirs = firmware_dirs_of(layout);
  layout.place = place_of(files, layout);
  return layout;
}

}  // namespace accelvitals
