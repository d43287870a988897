#pragma once

#include "model/json.hpp"
#include "model/nvidia/cuda.hpp"

namespace accelvitals::nvidia {

ACCELVITALS_JSON(CudaFailure, call, code, log)
ACCELVITALS_JSON(KernelOutcome, words, wrong_words, first_wrong, computed, expected)

}  // namespace accelvitals::nvidia
