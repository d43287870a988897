#pragma once

#include "support/kmsg/reasons.hpp"
#include "support/nvidia/reasons.hpp"

namespace accelvitals::reasons {

inline const Reason gpu_missing{
    "gpu_missing",
    Status::fail,
    Action::service_hardware,
    Layer::hardware,
    Role::source,
    "The node has fewer GPUs than expect.gpus says or, without that setting, than the daemon has seen working on it."};
inline const Reason gpu_unbound{
    "gpu_unbound",
    Status::fail,
    Action::reboot,
    Layer::kernel_module,
    Role::source,
    "The NVIDIA module is loaded but did not take this GPU. It only warns for a spare card beside working GPUs."};
inline const Reason gpu_unsupported{
    "gpu_unsupported",
    Status::fail,
    Action::fix_software,
    Layer::kernel_module,
    Role::source,
    "This driver branch has dropped the GPU's generation: 470 is the last for Kepler, 580 for Maxwell to Volta."};

inline const Reason reboot_pending{
    "reboot_pending",
    Status::fail,
    Action::reboot,
    Layer::kernel_module,
    Role::source,
    "The driver was upgraded, and the module that fits its libraries is on disk but not loaded. Running jobs carry on; "
    "new ones get \"Driver/library version mismatch\". A reboot cures it."};
inline const Reason initramfs_stale{
    "initramfs_stale",
    Status::fail,
    Action::fix_software,
    Layer::kernel_module,
    Role::source,
    "The right module was on disk before this boot, yet another version is loaded: the boot image holds an old copy. "
    "A reboot alone loads the old one again."};
inline const Reason driver_install_inconsistent{
    "driver_install_inconsistent",
    Status::fail,
    Action::fix_software,
    Layer::kernel_module,
    Role::source,
    "The driver's files on disk are of several versions, as after a half-finished upgrade or two installers. "
    "A reboot does not cure it."};
inline const Reason driver_version_mismatch{
    "driver_version_mismatch",
    Status::fail,
    Action::fix_software,
    Layer::kernel_module,
    Role::source,
    "The libraries and the loaded module differ, and the module on disk, which would tell why, cannot be seen from "
    "here."};
inline const Reason driver_unexpected{"driver_unexpected",  Status::fail,
                                      Action::fix_software, Layer::toolkits,
                                      Role::standalone,     "The driver's version is outside expect.driver."};

inline const Reason module_not_built{
    "module_not_built",
    Status::fail,
    Action::fix_software,
    Layer::kernel_module,
    Role::source,
    "The running kernel has no NVIDIA module: it was never installed, or was not rebuilt after a kernel upgrade."};
inline const Reason next_kernel_unbuilt{
    "next_kernel_unbuilt",
    Status::warn,
    Action::fix_software,
    Layer::kernel_module,
    Role::standalone,
    "The kernel that the next boot will start has no NVIDIA module that would work. Jobs run until that reboot."};
inline const Reason secure_boot_rejected{
    "secure_boot_rejected",
    Status::fail,
    Action::fix_software,
    Layer::kernel_module,
    Role::source,
    "The kernel loads only modules signed by a key that it trusts, and the NVIDIA module is not. modprobe says \"Key "
    "was rejected by service\"."};
inline const Reason nouveau_bound{
    "nouveau_bound",
    Status::fail,
    Action::fix_software,
    Layer::kernel_module,
    Role::source,
    "The kernel's own nouveau or nova driver holds a GPU, so NVIDIA's cannot, and CUDA does not see it."};
inline const Reason module_wrong_flavour{
    "module_wrong_flavour",
    Status::fail,
    Action::fix_software,
    Layer::kernel_module,
    Role::source,
    "GPUs before Turing need the proprietary kernel module, and those from Blackwell on need the open one."};
inline const Reason gsp_firmware_missing{
    "gsp_firmware_missing",
    Status::fail,
    Action::fix_software,
    Layer::kernel_module,
    Role::source,
    "The firmware file that this version of the module loads into the GPU is not installed. It only warns where the "
    "proprietary module does without it."};

inline const Reason forward_compat{
    "forward_compat",
    Status::pass,
    Action::none,
    Layer::libraries,
    Role::standalone,
    "The loader picks a cuda-compat libcuda that is newer than the kernel module and says that it accepts it."};

inline const Reason device_node_wrong{
    "device_node_wrong",
    Status::fail,
    Action::fix_software,
    Layer::device_nodes,
    Role::source,
    "A /dev/nvidia* node does not lead to the driver: it has a stale device number, or is no device. CUDA gives error "
    "999."};
inline const Reason device_node_restricted{
    "device_node_restricted",
    Status::warn,
    Action::fix_software,
    Layer::device_nodes,
    Role::standalone,
    "Ordinary users may not open a /dev/nvidia* node. Their jobs get \"Insufficient Permissions\" while root's work."};
inline const Reason device_cgroup_denied{
    "device_cgroup_denied",
    Status::fail,
    Action::restart_job,
    Layer::device_nodes,
    Role::source,
    "The device cgroup forbids the GPUs, whatever their nodes' modes say. A container can lose them on `systemctl "
    "daemon-reload`. Outside a container it only warns."};
inline const Reason dev_char_links_missing{
    "dev_char_links_missing",
    Status::warn,
    Action::fix_software,
    Layer::device_nodes,
    Role::standalone,
    "systemd manages the containers' cgroups but finds no /dev/char links for the GPUs, so running containers can lose "
    "them on `systemctl daemon-reload`."};
inline const Reason cdi_spec_stale{
    "cdi_spec_stale",
    Status::warn,
    Action::fix_software,
    Layer::libraries,
    Role::standalone,
    "A CDI spec names files or device numbers that are gone. The host works; containers that use the spec do not."};

inline const Reason fabric_manager_down{
    "fabric_manager_down",
    Status::fail,
    Action::fix_software,
    Layer::libraries,
    Role::source,
    "This node has NVSwitches, and the fabric manager that sets them up is not running. CUDA gives error 802."};
inline const Reason fabric_manager_mismatch{
    "fabric_manager_mismatch",
    Status::fail,
    Action::fix_software,
    Layer::libraries,
    Role::source,
    "The fabric manager starts only with exactly its own version of the driver. It only warns while one still runs."};
inline const Reason ib_umad_missing{
    "ib_umad_missing",
    Status::fail,
    Action::fix_software,
    Layer::kernel_module,
    Role::source,
    "From B200 on, the fabric manager reaches the NVSwitches through the ib_umad module, which is not loaded. CUDA "
    "gives error 802."};

}  // namespace accelvitals::reasons
