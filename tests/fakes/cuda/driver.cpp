#include "tests/fakes/cuda/driver.hpp"

using accelvitals::fake::Refusal;

void CUctx_st::finish_work() {
  for (const auto& work : std::exchange(queue, {})) {
    try {
      if (lasting_error == CUDA_SUCCESS) work();
    } catch (const Refusal& refusal) {
      lasting_error = refusal.code;
    }
  }
  if (lasting_error != CUDA_SUCCESS) throw Refusal{lasting_error};
}

namespace accelvitals::fake {

Driver& driver() {
  static Driver only;
  return only;
}

Device& Driver::device(CUdevice ordinal) {
  if (ordinal < 0 || ordinal >= std::ssize(devices)) breach(CUDA_ERROR_INVALID_DEVICE, "an ordinal out of range");
  return devices[static_cast<std::size_t>(ordinal)];
}

CUctx_st& Driver::context(CUcontext handle) {
  if (std::ranges::none_of(contexts, [&](const CUctx_st& each) { return &each == handle; }))
    breach(CUDA_ERROR_INVALID_CONTEXT, "a context that does not exist");
  return *handle;
}

CUctx_st* Driver::primary_context(CUdevice ordinal) {
  const auto found = std::ranges::find_if(
      contexts, [&](const CUctx_st& each) { return each.primary_users > 0 && each.device == &device(ordinal); });
  return found != contexts.end() ? &*found : nullptr;
}

CUresult initialised_call(const char* name, const std::function<void()>& body) {
  try {
    if (!driver().is_initialised) breach(CUDA_ERROR_NOT_INITIALIZED, std::string(name) + " before cuInit");
    const Device& device = driver().current != nullptr ? *driver().current->device : driver().devices.front();
    if (const int code = injected(name, device.unit().gpu); code != 0) return static_cast<CUresult>(code);
    body();
    return CUDA_SUCCESS;
  } catch (const Refusal& refusal) {
    return refusal.code;
  }
}

CUresult context_call(const char* name, const std::function<void(CUctx_st&)>& body) {
  return initialised_call(name, [&] { body(driver().context(driver().current)); });
}

extern "C" void simulated_listen(KernelListener listener) { driver().listener = listener; }

}  // namespace accelvitals::fake
