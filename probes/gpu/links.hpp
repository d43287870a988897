// PCIe, NVLink and the fabric. What is normal differs between machines, so a GPU is compared with its siblings and its
// past.
#pragma once

#include "base/node_files.hpp"
#include "gpu/history.hpp"

namespace accelvitals::gpu {

struct Topology {
  bool has_nvswitch = false;
  Strings gpus;                              ///< Those that the NVIDIA driver holds.
  std::map<std::string, Count> slot_widths;  ///< By the GPU's address, where sysfs tells.

  static Topology gather(const NodeFiles& files);
};

/// `all` holds `gpu` and its siblings.
Findings judge_links(const Readings& gpu, const std::vector<Readings>& all, const Topology& topology,
                     const GpuHistory& history, Instant at);

}  // namespace accelvitals::gpu
