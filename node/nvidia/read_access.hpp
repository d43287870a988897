#pragma once

#include "node/nvidia/access.hpp"
#include "node/view/node.hpp"

namespace accelvitals::nvidia {

/// Reads files only. CUDA's facts include NVML's, since NVML tells which GPUs are idle.
AccessFacts read_access(const Node& node, Api api, const ModuleHistory& earlier);
/// The part of it that a probe must keep for its next run.
ModuleHistory follow_modules(const NodeFiles& files, const ModuleHistory& earlier);

}  // namespace accelvitals::nvidia
