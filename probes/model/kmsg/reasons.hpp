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
                                 .meaning = "A GPU no longer answers on the PCI bus. A reboot brings it back; if it "
                                            "recurs, suspect power, heat or the slot."}};

}  // namespace accelvitals::reasons
