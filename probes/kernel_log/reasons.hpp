#pragma once

#include "support/kmsg/reasons.hpp"
#include "support/reasons.hpp"

namespace accelvitals::reasons {

inline const Reason xid_fatal{
    "xid_fatal",
    Status::fail,
    Action::reset_gpu,
    Layer::hardware,
    Role::source,
    "The NVIDIA driver logged an error that leaves a GPU unfit until it is reset or the node is rebooted. "
    "`accelvitals explain xid119` explains a code."};
inline const Reason xid_warning{
    "xid_warning",
    Status::warn,
    Action::none,
    Layer::hardware,
    Role::standalone,
    "The NVIDIA driver logged an error that the GPU survives, but that can be an early sign of a hardware fault."};
inline const Reason xid_unknown{
    "xid_unknown",    Status::warn,
    Action::none,     Layer::hardware,
    Role::standalone, "The NVIDIA driver logged an Xid for which no class is known. The config can give it one."};
inline const Reason xid_counted{
    "xid_counted",
    Status::pass,
    Action::none,
    Layer::hardware,
    Role::standalone,
    "The driver logged errors that a job caused, or that passed by themselves. They say nothing against the node."};
inline const Reason gpu_init_failed{
    "gpu_init_failed", Status::fail,
    Action::reboot,    Layer::device_nodes,
    Role::source,      "The NVIDIA driver could not start a GPU (RmInitAdapter failed), so no program sees it."};
inline const Reason sxid_fatal{
    "sxid_fatal",
    Status::fail,
    Action::reboot,
    Layer::hardware,
    Role::source,
    "An NVSwitch logged a fatal error. NVLink traffic through it stops until the switches and GPUs are reset."};
inline const Reason nic_fatal{
    "nic_fatal",
    Status::fail,
    Action::reboot,
    Layer::hardware,
    Role::source,
    "The mlx5 driver logged that an adapter's firmware hung or hit a fatal error, and has logged no recovery since."};
inline const Reason nic_warning{
    "nic_warning",
    Status::warn,
    Action::service_hardware,
    Layer::hardware,
    Role::standalone,
    "The mlx5 driver logged heat, a lack of power or a stalled queue. The adapter still works."};
inline const Reason reset_unproven{
    "reset_unproven",
    Status::warn,
    Action::none,
    Layer::hardware,
    Role::standalone,
    "A GPU was started afresh after a fatal error and has logged none since, but no kernel has been tested on it yet."};
inline const Reason kernel_log_absent{
    "kernel_log_absent", Status::skip,     Action::none,
    Layer::hardware,     Role::standalone, "There is no kernel log to read here, as in most containers and sandboxes."};
inline const Reason option_ignored{
    "option_ignored",
    Status::warn,
    Action::fix_software,
    Layer::site,
    Role::standalone,
    "A value under probes.kernel_log in the config could not be understood, so the default stands."};

}  // namespace accelvitals::reasons
