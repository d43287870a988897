#include "node/nvidia/cuda.hpp"

#include "base/format.hpp"
#include "knowledge/cuda_errors.hpp"

namespace accelvitals::nvidia {

std::string CudaFailure::describe() const {
  return text("{} returned {} (CUDA_ERROR_{}){}{}", call, code, cuda_code(code).name, log.empty() ? "" : ": ", log);
}

}  // namespace accelvitals::nvidia
