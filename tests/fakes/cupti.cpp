// A fake CUPTI, which records the kernels that the fake libcuda runs. `trace=...` makes it misbehave.
#include <cupti.h>
#include <dlfcn.h>

#include <cstring>
#include <list>

#include "tests/fakes/world.hpp"

using namespace accelvitals::fake;

namespace {

using Record = CUpti_ActivityKernel9;

CUpti_BuffersCallbackRequestFunc request_buffer = nullptr;
CUpti_BuffersCallbackCompleteFunc complete_buffer = nullptr;
bool is_enabled = false;
int times_enabled = 0;
std::list<std::string> names;
std::vector<Record> records;

void note_kernel(const char* name, std::uint64_t start, std::uint64_t end) {
  const auto fault = setting(no_gpu, "trace");
  if (!is_enabled || fault == "nothing" || (fault == "misses_first" && times_enabled == 1)) return;
  // Other records come too, and their bytes are no kernel's.
  std::memset(&records.emplace_back(), 0x5a, sizeof(Record));
  records.back().kind = CUPTI_ACTIVITY_KIND_OVERHEAD;
  Record& record = records.emplace_back();
  record.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  record.name = names.emplace_back(fault == "other_kernel" ? "memset32" : name).c_str();
  record.start = fault == "no_times" ? 0 : start;
  record.end = fault == "no_times" ? 0 : end;
}

CUptiResult result_of(const char* call) { return static_cast<CUptiResult>(injected(call)); }

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the declarations are NVIDIA's
extern "C" {

CUptiResult cuptiGetVersion(std::uint32_t* version) {
  *version = static_cast<std::uint32_t>(number(no_gpu, "cupti_version", "20").value_or(0));
  return result_of(__func__);
}

CUptiResult cuptiGetResultString(CUptiResult /*result*/, const char** name) {
  *name = "simulated";
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* /*subscriber*/, CUpti_CallbackFunc /*callback*/, void* /*user*/) {
  void* cuda = ::dlopen("libcuda.so.1", RTLD_NOW);
  void* listen = cuda != nullptr ? ::dlsym(cuda, "simulated_listen") : nullptr;
  if (listen == nullptr) return CUPTI_ERROR_NOT_INITIALIZED;
  reinterpret_cast<decltype(&simulated_listen)>(listen)(note_kernel);
  return result_of(__func__);
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  request_buffer = request;
  complete_buffer = complete;
  return result_of(__func__);
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  is_enabled = kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  ++times_enabled;
  return is_enabled ? result_of(__func__) : CUPTI_ERROR_INVALID_KIND;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind /*kind*/) {
  is_enabled = false;
  return result_of(__func__);
}

CUptiResult cuptiActivityFlushAll(std::uint32_t /*flags*/) {
  if (request_buffer == nullptr) return CUPTI_ERROR_INVALID_OPERATION;
  std::uint8_t* buffer = nullptr;
  std::size_t size = 0;
  std::size_t most_records = 0;
  request_buffer(&buffer, &size, &most_records);
  const std::size_t valid = records.size() * sizeof(Record);
  if (reinterpret_cast<std::uintptr_t>(buffer) % ACTIVITY_RECORD_ALIGNMENT != 0 || size < valid)
    return CUPTI_ERROR_INVALID_PARAMETER;
  std::ranges::copy(std::exchange(records, {}), reinterpret_cast<Record*>(buffer));
  complete_buffer(nullptr, 0, buffer, size, valid);
  return result_of(__func__);
}

CUptiResult cuptiActivityGetNextRecord(std::uint8_t* buffer, std::size_t valid, CUpti_Activity** record) {
  std::uint8_t* next = *record == nullptr ? buffer : reinterpret_cast<std::uint8_t*>(*record) + sizeof(Record);
  if (next >= buffer + valid) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext /*context*/, std::uint32_t /*stream*/, std::size_t* dropped) {
  *dropped = 0;
  return CUPTI_SUCCESS;
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
