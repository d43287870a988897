// The few CUDA Driver API calls that the probes make. A test compiles these against NVIDIA's headers.
#pragma once

#include "node/nvidia/cuda.hpp"
#include "node/view/vendor_library.hpp"

namespace accelvitals::nvidia {

/// A call did not return success.
struct CudaError : std::runtime_error {
  explicit CudaError(CudaFailure its_failure)
      : std::runtime_error(its_failure.describe()), failure(std::move(its_failure)) {}
  CudaFailure failure;
};

/// An export whose every result but success is thrown as CudaError.
template <class... Arguments>
class CudaCall : public Export<cu::Result(Arguments...)> {
 public:
  using Unchecked = Export<cu::Result(Arguments...)>;
  using Unchecked::Unchecked;

  void operator()(Arguments... arguments) const {
    if (const cu::Result code = attempt(arguments...); code != 0) throw CudaError({this->name(), code});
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
  CudaCall<cu::Handle*, cu::Device> retain_primary_context{library, "cuDevicePrimaryCtxRetain"};
  CudaCall<cu::Device> release_primary_context{library, "cuDevicePrimaryCtxRelease_v2"};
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

  CudaCall<cu::Handle*, unsigned> create_stream{library, "cuStreamCreate"};
  CudaCall<cu::Handle*, unsigned> create_event{library, "cuEventCreate"};
  CudaCall<cu::Handle, cu::Handle> record_event{library, "cuEventRecord"};
  CudaCall<cu::Handle> query_event{library, "cuEventQuery"};
  CudaCall<float*, cu::Handle, cu::Handle> elapsed_milliseconds{library, "cuEventElapsedTime"};
};

}  // namespace accelvitals::nvidia
