// Whether what the toolkits build can run with this driver and on these GPUs.
#pragma once

#include "support/nvidia/toolkits.hpp"

namespace accelvitals::cuda {

struct GpuGeneration {
  std::string address;
  nvidia::ComputeCapability capability = 0;
};

struct ToolkitFacts {
  std::vector<nvidia::Toolkit> toolkits;
  std::optional<nvidia::CudaRelease> expected;  ///< It takes the default toolkit's place.
  std::optional<nvidia::CudaRelease> driver;    ///< The newest release that libcuda supports.
  std::optional<Version> driver_version;
  std::vector<GpuGeneration> gpus;
};

/// The GPUs' generations as far as their PCI ids tell, which is enough to know the toolkits that dropped them.
std::vector<GpuGeneration> generations_on_bus(const NodeFiles& files);

Findings judge_toolkits(const ToolkitFacts& facts);

}  // namespace accelvitals::cuda
