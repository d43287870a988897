// The small kernel that proves that a GPU computes.
#pragma once

#include "support/nvidia/cuda_context.hpp"

namespace accelvitals::nvidia {

inline constexpr const char* probe_kernel_name = "accelvitals_mix";
extern const char* const probe_kernel_ptx;

struct KernelOutcome {
  std::size_t words = 0;
  std::size_t wrong_words = 0;
  std::string first_wrong;  ///< "word 7 is 0x1f, not 0x1e"
};

/// Runs it on fresh random input, and checks every word of its output on the host. Throws CudaError.
KernelOutcome run_probe_kernel(const CudaContext& context);

}  // namespace accelvitals::nvidia
