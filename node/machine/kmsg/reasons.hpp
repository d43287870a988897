// What the kernel log, the PCI bus and NVML can each show.
#pragma once

#include "accelvitals/finding.hpp"

namespace accelvitals::reasons {

inline const Reason gpu_off_bus{{.code = "gpu_off_bus",
                                 .status = Status::fail,
                                 .action = Action::reboot,
                                 .layer = Layer::hardware,
                                 .role = Role::source,
                                 .recovery = Recovery::reset,
                                 .meaning = "A GPU no longer answers on the PCI bus (\"fallen off the bus\", Xid 79). "
                                            "A reboot brings it back; if it recurs, suspect power, heat or the slot.",
                                 .explains = "aer_fatal"}};
inline const Reason module_refused{
    {.code = "module_refused",
     .status = Status::fail,
     .action = Action::fix_software,
     .layer = Layer::kernel_module,
     .role = Role::source,
     .onset = Onset::after_start,
     .meaning =
         "The kernel refused a module of the NVIDIA driver or of an RDMA adapter: \"Unknown symbol\", \"disagrees "
         "about version of symbol\" or \"version magic\". modprobe only repeats the error."}};
inline const Reason bar_unassigned{
    {.code = "bar_unassigned",
     .status = Status::fail,
     .action = Action::fix_software,
     .layer = Layer::kernel_module,
     .role = Role::source,
     .meaning = "A PCI BAR of a GPU or an adapter has no address, so its driver cannot take it. The BIOS or the "
                "virtual machine's firmware has left too little address space (MMIO)."}};

}  // namespace accelvitals::reasons
