#pragma once

#include "gpu/telemetry.hpp"
#include "node/nvidia/nvml_device.hpp"

namespace accelvitals::gpu {

/// A call that fails leaves its reading empty, and leaves no mark on `gpu` that a check could see.
Telemetry read_telemetry(const nvidia::NvmlDevice& gpu);

}  // namespace accelvitals::gpu
