#pragma once

#include "cuda/facts.hpp"
#include "support/nvidia/cuda_context.hpp"

namespace accelvitals::cuda {

/// Writes patterns over most of the GPU's free memory, and verifies them. No pass begins after `deadline`.
/// The memory is given back.
MemoryTest test_memory(const nvidia::CudaContext& context, Instant deadline);

}  // namespace accelvitals::cuda
