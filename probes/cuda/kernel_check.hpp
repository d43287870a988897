#pragma once

#include "support/nvidia/cuda_context.hpp"

namespace accelvitals::cuda {

inline constexpr const char* fix_for_wrong_data =
    "Drain the node, and distrust what this GPU computed lately. Run `accelvitals check --deep` and NVIDIA's field "
    "diagnostic, and have the GPU replaced.";

/// Runs the probe's kernel in the context, and judges its output. Throws CudaError.
Finding check_kernel(const nvidia::CudaContext& context, const Key& key);

/// What a failed driver call means, in a test that is known to be right. `not_idle` is the skip for a GPU that was not
/// known to be idle.
Finding judge_call_failure(const nvidia::CudaError& error, const Key& key, const std::optional<Finding>& not_idle = {});

}  // namespace accelvitals::cuda
