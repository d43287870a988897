#pragma once

#include "support/nvidia/gpu_access.hpp"

namespace accelvitals::cuda {

/// Times and verifies copies to, from, within and between GPUs, one copy at a time, since GPUs share buses.
/// The caller has claimed the targets, and they are CUDA's ordinals in this order.
Findings test_transfers(nvidia::GpuAccess& access, const std::vector<nvidia::GpuTarget>& targets, Instant deadline);

}  // namespace accelvitals::cuda
