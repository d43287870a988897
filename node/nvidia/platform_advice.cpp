#include "node/nvidia/platform_advice.hpp"

#include "node/reasons.hpp"

namespace accelvitals::nvidia {
namespace {

using Family = Packages::Family;

std::string restore_system_image(Family family) {
  if (family == Family::talos) {
    return "Check with `talosctl get extensions` that the NVIDIA kernel module and container toolkit extensions, and "
           "with NVSwitches the fabric manager's, are there in one version, and that machine.kernel.modules lists "
           "nvidia and nvidia_uvm. Then run `talosctl upgrade` with that image.";
  }
  if (family == Family::nixos) {
    return "Check hardware.nvidia and hardware.graphics.enable in the NixOS configuration, run `nixos-rebuild boot`, "
           "and reboot.";
  }
  return "The driver is part of this node's image, which cannot be changed in place. Drain the node and reboot it. If "
         "the fault stays, replace the node, from an image that has the NVIDIA driver.";
}

}  // namespace

std::string restart_operator_driver() {
  return "Read the log of this node's nvidia-driver-daemonset pod, and delete the pod to restart the driver.";
}

std::string restore_driver(const NodeLayout& layout) {
  switch (layout.driver_source) {
    case DriverSource::system_image: return restore_system_image(layout.packages.family());
    case DriverSource::gpu_operator:
      return restart_operator_driver() + " If there is no such pod, check that it tolerates the node's taints.";
    case DriverSource::gke_installer:
      return "GKE's installer brings this node's driver. Read the log of the nvidia-driver-installer container, in "
             "this node's pod in kube-system, and delete that pod to run it again. If the fault stays, recreate the "
             "node.";
    case DriverSource::flatcar_service:
      return "`journalctl -u nvidia` shows the progress of Flatcar's nvidia.service; its first build takes up to 10 "
             "minutes. Run `systemctl restart nvidia`, or drain the node and reboot it.";
    case DriverSource::cluster:
      return "If the GPU Operator or another installer brings this cluster's drivers, check that its pod runs on this "
             "node and tolerates the node's taints, and put no driver on the host. Otherwise, start the node from an "
             "image that has the driver.";
    case DriverSource::site_installer:
      return "Run the installer that fills the config's driver_root again, or correct that setting.";
    case DriverSource::packages: break;
  }
  // A capture may be older than `driver_source`.
  return layout.place == Place::operator_host ? restart_operator_driver() : "";
}

std::string driver_setting(const NodeLayout& layout) {
  const Family family = layout.packages.family();
  switch (layout.driver_source) {
    case DriverSource::system_image:
      if (family == Family::nixos) return "the NixOS options hardware.nvidia.package and hardware.nvidia.open";
      return family == Family::talos ? "the Talos image's NVIDIA extensions" : "the node's image";
    case DriverSource::gpu_operator: return "the GPU Operator's driver.version and driver.kernelModuleType";
    case DriverSource::gke_installer: return "the node pool's gpu-driver-version";
    case DriverSource::flatcar_service: return "/etc/flatcar/nvidia-metadata or Flatcar's NVIDIA sysext";
    case DriverSource::cluster:
    case DriverSource::site_installer: return "the settings of the driver's installer";
    case DriverSource::packages: break;
  }
  return "";
}

Finding with_platform_fix(Finding finding, const NodeLayout& layout) {
  if (std::string fix = restore_driver(layout); finding.is_problem() && !fix.empty()) finding.fix = std::move(fix);
  return finding;
}

Finding without_gpu(Key key, const NodeLayout& layout) {
  if (!layout.is_jetson) return found(reasons::no_gpu, std::move(key), "There is no NVIDIA GPU.");
  return found(reasons::not_supported, std::move(key),
               "This is a Jetson (Tegra) board. Its GPU is not supported, and was not checked.");
}

}  // namespace accelvitals::nvidia
