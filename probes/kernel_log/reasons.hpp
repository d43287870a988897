#pragma once

#include "knowledge/kernel_line_reasons.hpp"
#include "node/machine/kmsg/reasons.hpp"
#include "node/reasons.hpp"

namespace accelvitals::reasons {

inline const Reason xid_fatal{
    {.code = "xid_fatal",
     .status = Status::fail,
     .action = Action::reset_gpu,
     .layer = Layer::hardware,
     .role = Role::source,
     .recovery = Recovery::reset,
     .meaning = "The NVIDIA driver logged an error that makes a GPU unusable until it is reset or the node is "
                "rebooted. `accelvitals explain xid119` explains a code."}};
inline const Reason xid_old{
    {.code = "xid_old",
     .status = Status::warn,
     .layer = Layer::hardware,
     .meaning = "A fatal Xid or PCIe error was more than a day old when accelvitals first read the log, and the GPU "
                "has run a job "
                "since. It has probably been reset. The warning ends when a test kernel passes, or on `clear`."}};
inline const Reason xid_unknown{
    {.code = "xid_unknown",
     .status = Status::warn,
     .layer = Layer::hardware,
     .meaning = "The NVIDIA driver logged an Xid for which no class is known. The config can give it one."}};
inline const Reason xid_counted{{.code = "xid_counted",
                                 .status = Status::pass,
                                 .layer = Layer::hardware,
                                 .meaning = "The driver logged errors that a job caused, or that ended by themselves. "
                                            "They do not mean that the node is faulty."}};
inline const Reason sxid_fatal{
    {.code = "sxid_fatal",
     .status = Status::fail,
     .action = Action::reboot,
     .layer = Layer::hardware,
     .role = Role::source,
     .recovery = Recovery::reset,
     .meaning =
         "An NVSwitch logged a fatal error. NVLink traffic through it stops until the switches and GPUs are reset."}};
inline const Reason reset_unproven{{.code = "reset_unproven",
                                    .status = Status::warn,
                                    .layer = Layer::hardware,
                                    .meaning = "A GPU was restarted after a fatal error and has logged none since, but "
                                               "no kernel has been tested on it yet."}};
inline const Reason kernel_log_absent{
    {.code = "kernel_log_absent",
     .status = Status::skip,
     .layer = Layer::hardware,
     .meaning = "There is no kernel log to read here, as in most containers and sandboxes."}};
inline const Reason option_ignored{{.code = "option_ignored",
                                    .status = Status::warn,
                                    .action = Action::fix_software,
                                    .meaning = "A value under probes.kernel_log in an older capture's config could not "
                                               "be understood, so the default is used."}};

}  // namespace accelvitals::reasons
