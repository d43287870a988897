#pragma once

#include "gpu/facts.hpp"
#include "node/nvidia/nvml_device.hpp"

namespace accelvitals::gpu {

/// Makes every call, whatever the earlier ones gave. None of them changes the GPU.
Readings read_gpu(nvidia::NvmlDevice& device, std::string address);

}  // namespace accelvitals::gpu
