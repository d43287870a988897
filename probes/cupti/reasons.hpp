#pragma once

#include "node/nvidia/reasons.hpp"

namespace accelvitals::reasons {

inline const Reason cupti_not_on_path{{.code = "cupti_not_on_path",
                                       .status = Status::warn,
                                       .action = Action::fix_software,
                                       .layer = Layer::toolkits,
                                       .meaning = "The default toolkit has a CUPTI, but in a folder where the loader "
                                                  "does not look. Profilers will not find it."}};
inline const Reason cupti_wrong_soname{{.code = "cupti_wrong_soname",
                                        .status = Status::warn,
                                        .action = Action::fix_software,
                                        .layer = Layer::toolkits,
                                        .meaning = "A link or copy gives one release's CUPTI the name of another's. It "
                                                   "loads, but may record nothing or wrong data."}};
inline const Reason cupti_trace_failed{
    {.code = "cupti_trace_failed",
     .status = Status::warn,
     .action = Action::fix_software,
     .layer = Layer::toolkits,
     .role = Role::symptom,
     .onset = Onset::second_try,
     .meaning =
         "CUPTI loads, but did not record a kernel that ran. It fails the node only if expect.cupti names this copy."}};

}  // namespace accelvitals::reasons
