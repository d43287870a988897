// What each CUDA error code means, and who is to blame for it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace accelvitals::nvidia {

struct CudaCode {
  enum class Blame : std::uint8_t {
    program,       ///< A wrong use of the API.
    installation,  ///< The driver, its libraries or its services.
    jit,           ///< The driver's PTX compiler.
    contention,    ///< Someone else has the GPU, so it proves nothing.
    device         ///< From a kernel that is known to be right, it means a faulty GPU.
  };

  int number;
  const char* name;  ///< Without CUDA_ERROR_.
  Blame blame;
  const char* meaning;
};

/// A stand-in entry for a number that is newer than the table.
CudaCode cuda_code(int number);
/// Plain words for "803", "CUDA_ERROR_NO_DEVICE" or "cuda error 100"; empty for anything else.
std::string explain_cuda_code(std::string_view code);

}  // namespace accelvitals::nvidia
