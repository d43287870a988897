#pragma once

#include "support/nvidia/reasons.hpp"

namespace accelvitals::reasons {

inline const Reason cupti_not_on_path{
    "cupti_not_on_path",
    Status::warn,
    Action::fix_software,
    Layer::toolkits,
    Role::standalone,
    "The default toolkit has a CUPTI, but in a folder where the loader does not look. Profilers will not find it."};
inline const Reason cupti_wrong_soname{
    "cupti_wrong_soname",
    Status::warn,
    Action::fix_software,
    Layer::toolkits,
    Role::standalone,
    "A link or copy gives one release's CUPTI the name of another's. It loads, but may record nothing or nonsense."};
inline const Reason cupti_trace_failed{
    "cupti_trace_failed",
    Status::warn,
    Action::fix_software,
    Layer::toolkits,
    Role::symptom,
    "CUPTI loads, but did not record a kernel that ran. It fails the node only if expect.cupti names this copy."};

}  // namespace accelvitals::reasons
