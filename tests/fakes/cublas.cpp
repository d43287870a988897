// A fake cuBLAS, for the benchmark. Its product computes nothing, and takes the time that its operations would.
#include <cublas_api.h>
#include <dlfcn.h>

#include "tests/fakes/world.hpp"

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the declarations are NVIDIA's
extern "C" {

cublasStatus_t cublasCreate_v2(cublasHandle_t* handle) {
  *handle = nullptr;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGemmEx(cublasHandle_t /*handle*/, cublasOperation_t /*a_form*/, cublasOperation_t /*b_form*/,
                            int m, int n, int k, const void* /*alpha*/, const void* /*a*/, cudaDataType a_type,
                            int /*lda*/, const void* /*b*/, cudaDataType b_type, int /*ldb*/, const void* /*beta*/,
                            void* /*c*/, cudaDataType /*c_type*/, int /*ldc*/, cublasComputeType_t sums,
                            cublasGemmAlgo_t /*algorithm*/) {
  if (a_type != b_type || sums != CUBLAS_COMPUTE_32F) return CUBLAS_STATUS_NOT_SUPPORTED;
  const auto work = reinterpret_cast<decltype(&accelvitals::fake::simulated_arithmetic)>(
      ::dlsym(::dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), "simulated_arithmetic"));
  return work(2.0 * m * n * k) == 0 ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
