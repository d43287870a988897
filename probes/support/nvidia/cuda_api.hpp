// The few CUDA Driver API calls that the probes make. A test compiles these against NVIDIA's headers.
#pragma once

#include <array>
#include <cstdint>

#include "support/vendor_library.hpp"

namespace accelvitals::nvidia {

namespace cu {

using Result = int;
using Device = int;
using Address = unsigned long long;  ///< In device memory.
using Handle = void*;                ///< A context, module, function, stream or event.
using Uuid = std::array<unsigned char, 16>;

constexpr Result out_of_memory = 2;
constexpr Result not_initialized = 3;
constexpr Result stub_library = 34;
constexpr Result device_unavailable = 46;
constexpr Result no_device = 100;
constexpr Result invalid_device = 101;
constexpr Result not_licensed = 102;
constexpr Result operating_system = 304;
constexpr Result not_permitted = 800;
constexpr Result system_not_ready = 802;
constexpr Result system_driver_mismatch = 803;
constexpr Result compat_not_supported = 804;
constexpr Result unknown = 999;

constexpr unsigned context_blocking_sync = 4;
constexpr int jit_error_log = 5;
constexpr int jit_error_log_size = 6;
constexpr int attribute_multiprocessors = 16;
constexpr int attribute_integrated = 18;
constexpr int attribute_compute_mode = 20;
constexpr int attribute_gpudirect_rdma = 116;
constexpr int attribute_dma_buf = 124;
constexpr int pointer_sync_memops = 6;
constexpr int range_handle_dma_buf = 1;

}  // namespace cu

/// A call did not return success.
struct CudaError : std::runtime_error {
  CudaError(const char* its_call, cu::Result its_code, const std::string& detail = "");
  const char* call;
  cu::Result code;
};

/// An export whose every result but success is thrown as CudaError.
template <class... Arguments>
class CudaCall : public Export<cu::Result(Arguments...)> {
 public:
  using Unchecked = Export<cu::Result(Arguments...)>;
  using Unchecked::Unchecked;

  void operator()(Arguments... arguments) const {
    if (const cu::Result code = attempt(arguments...); code != 0) throw CudaError(this->name(), code);
  }
  [[nodiscard]] cu::Result attempt(Arguments... arguments) const { return Unchecked::operator()(arguments...); }
};

/// Export names are literal: without its suffix, a name often gives an older function of another signature.
/// R450 has them all, but for those marked otherwise.
struct Cuda {
  /// Throws LoadError.
  Cuda(const Run& run, const std::string& path, Key key, StepKind kind) : library(run, path, std::move(key), kind) {}
  Cuda(const Cuda&) = delete;
  Cuda& operator=(const Cuda&) = delete;

  VendorLibrary library;
  CudaCall<int*> driver_version{library, "cuDriverGetVersion"};
  CudaCall<unsigned> init{library, "cuInit"};
  CudaCall<int*> device_count{library, "cuDeviceGetCount"};
  CudaCall<cu::Device*, int> device{library, "cuDeviceGet"};
  CudaCall<int*, int, cu::Device> attribute{library, "cuDeviceGetAttribute"};
  CudaCall<char*, int, cu::Device> pci_address{library, "cuDeviceGetPCIBusId"};
  CudaCall<cu::Uuid*, cu::Device> whole_uuid{library, "cuDeviceGetUuid"};
  CudaCall<cu::Uuid*, cu::Device> uuid{library, "cuDeviceGetUuid_v2"};  ///< From R470; a MIG instance's own.
  CudaCall<int*, cu::Device, cu::Device> can_access_peer{library, "cuDeviceCanAccessPeer"};

  CudaCall<cu::Handle*, unsigned, cu::Device> create_context{library, "cuCtxCreate_v2"};
  CudaCall<cu::Handle> destroy_context{library, "cuCtxDestroy_v2"};
  CudaCall<cu::Handle> set_context{library, "cuCtxSetCurrent"};
  CudaCall<> synchronize{library, "cuCtxSynchronize"};
  CudaCall<cu::Handle, unsigned> enable_peer{library, "cuCtxEnablePeerAccess"};
  CudaCall<cu::Handle> disable_peer{library, "cuCtxDisablePeerAccess"};

  CudaCall<cu::Handle*, const void*, unsigned, int*, void**> load_module{library, "cuModuleLoadDataEx"};
  CudaCall<cu::Handle*, cu::Handle, const char*> function{library, "cuModuleGetFunction"};
  CudaCall<cu::Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, cu::Handle, void**, void**>
      launch{library, "cuLaunchKernel"};

  CudaCall<std::size_t*, std::size_t*> memory_info{library, "cuMemGetInfo_v2"};
  CudaCall<cu::Address*, std::size_t> allocate{library, "cuMemAlloc_v2"};
  CudaCall<void**, std::size_t> allocate_pinned{library, "cuMemAllocHost_v2"};
  CudaCall<cu::Address> free{library, "cuMemFree_v2"};
  CudaCall<void*> free_pinned{library, "cuMemFreeHost"};
  CudaCall<cu::Address, unsigned, std::size_t> fill_words{library, "cuMemsetD32_v2"};
  CudaCall<cu::Address, const void*, std::size_t> copy_to_device{library, "cuMemcpyHtoD_v2"};
  CudaCall<void*, cu::Address, std::size_t> copy_to_host{library, "cuMemcpyDtoH_v2"};
  CudaCall<cu::Address, const void*, std::size_t, cu::Handle> queue_copy_to_device{library, "cuMemcpyHtoDAsync_v2"};
  CudaCall<void*, cu::Address, std::size_t, cu::Handle> queue_copy_to_host{library, "cuMemcpyDtoHAsync_v2"};
  CudaCall<cu::Address, cu::Address, std::size_t, cu::Handle> queue_copy_within{library, "cuMemcpyDtoDAsync_v2"};
  CudaCall<cu::Address, cu::Handle, cu::Address, cu::Handle, std::size_t, cu::Handle> queue_copy_to_peer{
      library, "cuMemcpyPeerAsync"};
  CudaCall<const void*, int, cu::Address> set_pointer_attribute{library, "cuPointerSetAttribute"};
  /// From R515.
  CudaCall<void*, cu::Address, std::size_t, int, unsigned long long> range_handle{library,
                                                                                  "cuMemGetHandleForAddressRange"};

  CudaCall<cu::Handle*, unsigned> create_event{library, "cuEventCreate"};
  CudaCall<cu::Handle, cu::Handle> record_event{library, "cuEventRecord"};
  CudaCall<float*, cu::Handle, cu::Handle> elapsed_milliseconds{library, "cuEventElapsedTime"};
};

}  // namespace accelvitals::nvidia
