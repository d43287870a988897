// The fake libcuda's devices, contexts, modules, launches and events.
#include <dlfcn.h>

#include <cmath>
#include <cstring>

#include "base/format.hpp"
#include "tests/fakes/cuda/driver.hpp"

// The header maps these to newer exports than the ones that are defined here.
#undef cuDeviceGetUuid
#undef cuEventElapsedTime

using namespace accelvitals;
using namespace accelvitals::fake;

namespace {

std::vector<Unit> all_units() {
  std::vector<Unit> units;
  // Last first: CUDA's order is not NVML's.
  for (int gpu = gpu_count() - 1; gpu >= 0; --gpu) {
    const auto instances = number(gpu, "mig_instances");
    if (!instances) units.push_back({gpu, -1});
    for (int instance = 0; instance < static_cast<int>(instances.value_or(0)); ++instance)
      units.push_back({gpu, instance});
  }
  return units;
}

std::vector<Unit> visible_units() {
  std::vector<Unit> units = all_units();
  if (const char* variable = std::getenv("CUDA_VISIBLE_DEVICES")) {
    const std::vector<Unit> all = std::exchange(units, {});
    for (const auto& name : split(variable, ',')) {
      const auto place = parse_integer<std::size_t>(name);
      const auto unit = place && *place < all.size() ? all.begin() + static_cast<long>(*place)
                                                     : std::ranges::find(all, name, &Unit::uuid_text);
      if (unit == all.end()) break;
      units.push_back(*unit);
    }
  }
  // A process that sees a MIG instance sees nothing else.
  const auto instance = std::ranges::find_if(units, [](const Unit& unit) { return unit.instance >= 0; });
  return instance != units.end() ? std::vector{*instance} : units;
}

int version() { return static_cast<int>(number(no_gpu, "cuda_version", "12020").value_or(0)); }

void write_error_log(const char* words, unsigned count, const CUjit_option* options, void** values) {
  char* log = nullptr;
  std::size_t size = 0;
  for (unsigned index = 0; index < count; ++index) {
    if (options[index] == CU_JIT_ERROR_LOG_BUFFER) log = static_cast<char*>(values[index]);
    if (options[index] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES) size = reinterpret_cast<std::size_t>(values[index]);
  }
  if (log != nullptr) static_cast<void>(std::snprintf(log, size, "%s", words));
}

Module compile(const char* ptx, int gpu) {
  if (std::getenv("CUDA_DISABLE_PTX_JIT") != nullptr) throw Refusal{CUDA_ERROR_JIT_COMPILATION_DISABLED};
  // By its bare name, as the real one does.
  if (::dlopen("libnvidia-ptxjitcompiler.so.1", RTLD_LAZY) == nullptr) throw Refusal{CUDA_ERROR_JIT_COMPILER_NOT_FOUND};
  Module module = Module::parse(ptx);
  const int newest_isa = (version() / 1000 - 4) * 10 + version() % 1000 / 10;
  if (module.isa > newest_isa) throw Refusal{CUDA_ERROR_UNSUPPORTED_PTX_VERSION};
  if (module.target > static_cast<int>(number(gpu, "capability", "90").value_or(0)))
    throw PtxError("the target is newer than the GPU");
  return module;
}

void need_own_stream(const CUctx_st& context, CUstream stream) {
  if (stream != nullptr &&
      std::ranges::none_of(context.streams, [&](const CUstream_st& each) { return &each == stream; }))
    breach(CUDA_ERROR_INVALID_HANDLE, "another context's stream");
}

void copy_uuid(CUuuid* into, const Unit& unit) { std::ranges::copy(unit.uuid(), std::begin(into->bytes)); }

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the declarations are NVIDIA's
extern "C" {

CUresult cuDriverGetVersion(int* into) {
  *into = version();
  return static_cast<CUresult>(injected(__func__));
}

CUresult cuInit(unsigned flags) {
  journal("cuInit");
  if (flags != 0) return CUDA_ERROR_INVALID_VALUE;
  if (driver().is_initialised) return CUDA_SUCCESS;
  const std::vector<Unit> units = visible_units();
  for (const Unit& unit : units) {
    if (const int code = injected(__func__, unit.gpu); code != 0) return static_cast<CUresult>(code);
  }
  if (units.empty()) return CUDA_ERROR_NO_DEVICE;
  for (const Unit& unit : units) driver().devices.emplace_back(unit);
  driver().is_initialised = true;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  return initialised_call(__func__, [&] { *count = static_cast<int>(driver().devices.size()); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return initialised_call(__func__, [&] {
    driver().device(ordinal);
    *device = ordinal;
  });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return initialised_call(__func__, [&] {
    const auto answer = [&](const char* key, const char* usual) {
      *value = static_cast<int>(number(driver().device(device).unit().gpu, key, usual).value_or(0));
    };
    switch (attribute) {
      case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return answer("multiprocessors", "2");
      case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
      case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
        answer("capability", "90");
        *value = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? *value / 10 : *value % 10;
        return;
      case CU_DEVICE_ATTRIBUTE_INTEGRATED: return answer("integrated", "0");
      case CU_DEVICE_ATTRIBUTE_COMPUTE_MODE: return answer("compute_mode", "0");
      case CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_SUPPORTED: return answer("gpudirect_rdma", "1");
      case CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED: return answer("dma_buf", "0");
      default: breach(CUDA_ERROR_INVALID_VALUE, "an attribute that is not simulated");
    }
  });
}

CUresult cuDeviceGetPCIBusId(char* address, int size, CUdevice device) {
  return initialised_call(__func__, [&] {
    static_cast<void>(
        std::snprintf(address, static_cast<std::size_t>(size), "0000:%02X:00.0", driver().device(device).unit().bus()));
  });
}

CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) {
  return initialised_call(__func__, [&] { copy_uuid(uuid, {driver().device(device).unit().gpu, -1}); });
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  return initialised_call(__func__, [&] { copy_uuid(uuid, driver().device(device).unit()); });
}

CUresult cuDeviceCanAccessPeer(int* answer, CUdevice device, CUdevice peer) {
  return initialised_call(__func__, [&] {
    const auto has_peers = [](CUdevice each) {
      return number(driver().device(each).unit().gpu, "peer_gbps", "370").has_value();
    };
    *answer = device != peer && has_peers(device) && has_peers(peer) ? 1 : 0;
  });
}

CUresult cuCtxCreate_v2(CUcontext* handle, unsigned /*flags*/, CUdevice device) {
  return initialised_call(__func__, [&] {
    *handle = driver().current = &driver().contexts.emplace_back();
    driver().current->device = &driver().device(device);
    journal(text("open {}", driver().device(device).unit().gpu));
  });
}

CUresult cuCtxDestroy_v2(CUcontext handle) {
  return initialised_call(__func__, [&] {
    Device& device = *driver().context(handle).device;
    journal(text("close {}", device.unit().gpu));
    device.release_all_of(handle);
    if (driver().current == handle) driver().current = nullptr;
    driver().contexts.remove_if([&](const CUctx_st& each) { return &each == handle; });
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* handle, CUdevice device) {
  return initialised_call(__func__, [&] {
    *handle = driver().primary_context(device);
    if (*handle == nullptr) {
      *handle = &driver().contexts.emplace_back();
      (*handle)->device = &driver().device(device);
      journal(text("open {}", driver().device(device).unit().gpu));
    }
    ++(*handle)->primary_users;
  });
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device) {
  return initialised_call(__func__, [&] {
    CUctx_st& context = driver().context(driver().primary_context(device));
    if (--context.primary_users == 0) cuCtxDestroy_v2(&context);
  });
}

CUresult cuCtxSetCurrent(CUcontext handle) {
  return initialised_call(__func__, [&] { driver().current = &driver().context(handle); });
}

CUresult cuCtxSynchronize() {
  return context_call(__func__, [](CUctx_st& context) { context.finish_work(); });
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned /*flags*/) {
  return context_call(__func__, [&](CUctx_st& context) {
    if (!context.peers.insert(&driver().context(peer)).second)
      breach(CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED, "a peer enabled twice");
  });
}

CUresult cuCtxDisablePeerAccess(CUcontext peer) {
  return context_call(__func__, [&](CUctx_st& context) {
    if (context.peers.erase(peer) == 0) breach(CUDA_ERROR_PEER_ACCESS_NOT_ENABLED, "a peer that was not enabled");
  });
}

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count, CUjit_option* options, void** values) {
  return context_call(__func__, [&](CUctx_st& context) {
    const char* ptx = static_cast<const char*>(image);
    journal("ptx " + replace_all(ptx, "\n", "\\n"));
    try {
      *module = reinterpret_cast<CUmodule>(&context.modules.emplace_back(compile(ptx, context.device->unit().gpu)));
    } catch (const PtxError& error) {
      write_error_log(error.what(), count, options, values);
      throw Refusal{CUDA_ERROR_INVALID_PTX};
    }
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return context_call(__func__, [&](CUctx_st&) {
    auto& kernels = reinterpret_cast<Module*>(module)->kernels;
    const auto kernel = std::ranges::find(kernels, name, &Kernel::name);
    if (kernel == kernels.end()) breach(CUDA_ERROR_NOT_FOUND, "a kernel that the module lacks");
    *function = reinterpret_cast<CUfunction>(&*kernel);
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned blocks_y, unsigned blocks_z, unsigned threads,
                        unsigned threads_y, unsigned threads_z, unsigned /*shared*/, CUstream stream, void** arguments,
                        void** /*extra*/) {
  return context_call(__func__, [&](CUctx_st& context) {
    need_own_stream(context, stream);
    const auto* kernel = reinterpret_cast<const Kernel*>(function);
    const auto holds = [&](const Module& module) {
      return std::ranges::any_of(module.kernels, [&](const Kernel& each) { return &each == kernel; });
    };
    if (std::ranges::none_of(context.modules, holds)) breach(CUDA_ERROR_INVALID_HANDLE, "another context's kernel");
    if (blocks == 0 || threads == 0 || threads > 1024 || blocks_y * blocks_z * threads_y * threads_z != 1)
      breach(CUDA_ERROR_INVALID_VALUE, "a bad grid");
    context.queue.emplace_back([&context, bound = kernel->bound_to(arguments), blocks, threads] {
      Device& device = *context.device;
      const auto nanoseconds = [&] { return static_cast<std::uint64_t>(device.seconds() * 1e9); };
      const std::uint64_t start = nanoseconds();
      const Cost cost = bound.run(device, blocks, threads);
      device.spend(cost.bytes, "memory_gbps", "3000");
      if (cost.operations > 0 && !context.load) context.load = begin_load(device.unit());
      if (cost.operations > 0) device.spend_on_arithmetic(cost.operations);
      if (driver().listener != nullptr) driver().listener(bound.name.c_str(), start, nanoseconds());
    });
  });
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return context_call(__func__, [&](CUctx_st& context) {
    if (flags != CU_STREAM_DEFAULT) breach(CUDA_ERROR_INVALID_VALUE, "a kind of stream that is not simulated");
    *stream = &context.streams.emplace_back();
  });
}

CUresult cuEventCreate(CUevent* event, unsigned /*flags*/) {
  return context_call(__func__,
                      [&](CUctx_st& context) { *event = &context.events.emplace_back(std::nullopt, &context); });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return context_call(__func__, [&](CUctx_st& context) {
    need_own_stream(context, stream);
    if (std::ranges::none_of(context.events, [&](const CUevent_st& each) { return &each == event; }))
      breach(CUDA_ERROR_INVALID_HANDLE, "another context's event");
    event->seconds.reset();
    context.queue.emplace_back([event, &context] { event->seconds = context.device->seconds(); });
  });
}

CUresult cuEventQuery(CUevent event) {
  return initialised_call(__func__, [&] {
    CUctx_st& context = driver().context(event->context);
    const auto start = std::chrono::steady_clock::now();
    if (!context.queue.empty()) {
      const double before = context.device->seconds();
      context.finish_work();
      context.busy_until = start + std::chrono::microseconds(std::lround(1e6 * (context.device->seconds() - before)));
    }
    if (start < context.busy_until) throw Refusal{CUDA_ERROR_NOT_READY};
  });
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return context_call(__func__, [&](CUctx_st&) {
    if (!start->seconds || !end->seconds) breach(CUDA_ERROR_NOT_READY, "an event that was not waited for");
    *milliseconds = static_cast<float>((*end->seconds - *start->seconds) * 1000);
  });
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
