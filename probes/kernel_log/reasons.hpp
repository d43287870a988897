#pragma once

#include "model/kmsg/reasons.hpp"
#include "model/reasons.hpp"

namespace accelvitals::reasons {

inline const Reason xid_fatal{{.code = "xid_fatal",
                               .status = Status::fail,
                               .action = Action::reset_gpu,
                               .layer = Layer::hardware,
                               .role = Role::source,
                               .recovery = Recovery::reset,
                               .meaning = "The NVIDIA driver logged an error that leaves a GPU unfit until it is reset "
                                          "or the node is rebooted. `accelvitals explain xid119` explains a code."}};
inline const Reason xid_warning{{.code = "xid_warning",
                                 .status = Status::warn,
                                 .layer = Layer::hardware,
                                 .meaning = "The NVIDIA driver logged an error that the GPU survives, but that can be "
                                            "an early sign of a hardware fault."}};
inline const Reason xid_old{
    {.code = "xid_old",
     .status = Status::warn,
     .layer = Layer::hardware,
     .meaning = "A fatal Xid was more than a day old when accelvitals first read the log, and the GPU has run a job "
                "since. It has probably been reset. The warning ends when a test kernel passes, or on `clear`."}};
inline const Reason xid_unknown{
    {.code = "xid_unknown",
     .status = Status::warn,
     .layer = Layer::hardware,
     .meaning = "The NVIDIA driver logged an Xid for which no class is known. The config can give it one."}};
inline const Reason xid_counted{{.code = "xid_counted",
                                 .status = Status::pass,
                                 .layer = Layer::hardware,
                                 .meaning = "The driver logged errors that a job caused, or that passed by themselves. "
                                            "They say nothing against the node."}};
inline const Reason gpu_init_failed{
    {.code = "gpu_init_failed",
     .status = Status::fail,
     .action = Action::reboot,
     .layer = Layer::device_nodes,
     .role = Role::source,
     .recovery = Recovery::reset,
     .meaning = "The NVIDIA driver could not start a GPU (RmInitAdapter failed), so no program sees it."}};
inline const Reason sxid_fatal{
    {.code = "sxid_fatal",
     .status = Status::fail,
     .action = Action::reboot,
     .layer = Layer::hardware,
     .role = Role::source,
     .recovery = Recovery::reset,
     .meaning =
         "An NVSwitch logged a fatal error. NVLink traffic through it stops until the switches and GPUs are reset."}};
inline const Reason nic_fatal{
    {.code = "nic_fatal",
     .status = Status::fail,
     .action = Action::reboot,
     .layer = Layer::hardware,
     .role = Role::source,
     .recovery = Recovery::reset,
     .meaning = "The mlx5 driver logged that an adapter's firmware hung or hit a fatal "
                "error, and has logged no recovery since. It only warns for an adapter that jobs do not use."}};
inline const Reason nic_warning{
    {.code = "nic_warning",
     .status = Status::warn,
     .action = Action::service_hardware,
     .layer = Layer::hardware,
     .meaning = "The mlx5 driver logged heat, a lack of power or a stalled queue. The adapter still works."}};
inline const Reason reset_unproven{{.code = "reset_unproven",
                                    .status = Status::warn,
                                    .layer = Layer::hardware,
                                    .meaning = "A GPU was started afresh after a fatal error and has logged none "
                                               "since, but no kernel has been tested on it yet."}};
inline const Reason kernel_log_absent{
    {.code = "kernel_log_absent",
     .status = Status::skip,
     .layer = Layer::hardware,
     .meaning = "There is no kernel log to read here, as in most containers and sandboxes."}};
inline const Reason option_ignored{
    {.code = "option_ignored",
     .status = Status::warn,
     .action = Action::fix_software,
     .meaning = "A value under probes.kernel_log in the config could not be understood, so the default stands."}};

}  // namespace accelvitals::reasons
