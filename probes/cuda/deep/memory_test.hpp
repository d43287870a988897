#pragma once

#include "base/time.hpp"
#include "support/nvidia/cuda_context.hpp"

namespace accelvitals::cuda {

/// Writes patterns over most of the GPU's free memory, and verifies them. No pass begins after `deadline`.
/// The memory is given back. Throws CudaError.
Finding test_memory(const nvidia::CudaContext& context, const Key& key, Instant deadline);

/// `budget_spent`
Finding out_of_time(Key key);

}  // namespace accelvitals::cuda
