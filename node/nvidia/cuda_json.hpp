#pragma once

#include "node/json.hpp"
#include "node/nvidia/cuda.hpp"

namespace accelvitals::nvidia {

ACCELVITALS_JSON(CudaFailure, call, code, log)
ACCELVITALS_JSON(KernelOutcome, words, wrong_words, first_wrong, computed, expected)

}  // namespace accelvitals::nvidia
