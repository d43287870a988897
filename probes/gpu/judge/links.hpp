// PCIe, NVLink and the fabric. What is normal differs between machines, so a GPU is compared with its siblings and its
// past.
#pragma once

#include "gpu/judge/history.hpp"

namespace accelvitals::gpu {

/// `all` holds `gpu` and its siblings.
Findings judge_links(const Readings& gpu, const std::vector<Readings>& all, const Topology& topology,
                     const GpuHistory& history, Instant at);

}  // namespace accelvitals::gpu
