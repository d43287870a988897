// The small kernel that proves that a GPU computes.
#pragma once

#include "node/nvidia/cuda_context.hpp"

namespace accelvitals::nvidia {

inline constexpr const char* probe_kernel_name = "accelvitals_mix";
extern const char* const probe_kernel_ptx;

/// Runs it on fresh random input, and checks every word of its output on the host. Throws CudaError.
KernelOutcome run_probe_kernel(const CudaContext& context);

}  // namespace accelvitals::nvidia
