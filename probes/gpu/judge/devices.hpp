#pragma once

#include "gpu/facts.hpp"

namespace accelvitals::gpu {

/// Its names. Whether it is present is left to the driver probe, which also sees the GPUs that NVML does not.
DeviceInfo describe_device(const Readings& gpu);

}  // namespace accelvitals::gpu
