#pragma once

#include <functional>

#include "cuda/facts.hpp"
#include "node/nvidia/cuda_context.hpp"

namespace accelvitals::cuda {

/// Writes patterns over most of the GPU's free memory, and verifies them. No pass begins after `deadline`.
/// `report` gets the result before the memory is given back, since that can hang.
void test_memory(const nvidia::CudaContext& context, Instant deadline,
                 const std::function<void(const MemoryTest&)>& report);

}  // namespace accelvitals::cuda
