// The NCCL calls that the all_reduce check makes. A test compiles these against NCCL's header.
#pragma once

#include "node/nvidia/cuda.hpp"
#include "node/view/vendor_library.hpp"

namespace accelvitals::cuda {

struct Nccl {
  using Result = int;
  using Communicator = void*;

  static constexpr const char* soname = "libnccl.so.2";
  static constexpr int type_uint32 = 3;
  static constexpr int operation_sum = 0;

  /// Throws LoadError.
  Nccl(const Run& run, const std::string& path, Key key, StepKind kind) : library(run, path, std::move(key), kind) {}
  Nccl(const Nccl&) = delete;
  Nccl& operator=(const Nccl&) = delete;

  VendorLibrary library;
  Export<Result(int*)> version{library, "ncclGetVersion"};
  Export<Result(Communicator*, int, const int*)> init_all{library, "ncclCommInitAll"};
  Export<Result()> start_group{library, "ncclGroupStart"};
  Export<Result()> end_group{library, "ncclGroupEnd"};
  Export<Result(const void*, void*, std::size_t, int, int, Communicator, nvidia::cu::Handle)> all_reduce{
      library, "ncclAllReduce"};
  Export<Result(Communicator, Result*)> async_error{library, "ncclCommGetAsyncError"};
  Export<Result(Communicator)> abort{library, "ncclCommAbort"};
  Export<Result(Communicator)> destroy{library, "ncclCommDestroy"};
  Export<const char*(Result)> error_text{library, "ncclGetErrorString"};
  Export<const char*(Communicator)> last_error{library, "ncclGetLastError"};  ///< From 2.13.
};

}  // namespace accelvitals::cuda
