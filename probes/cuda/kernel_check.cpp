#include "cuda/kernel_check.hpp"

#include "base/format.hpp"
#include "cuda/reasons.hpp"
#include "model/nvidia/advice.hpp"
#include "support/nvidia/cuda_errors.hpp"
#include "support/nvidia/probe_kernel.hpp"

namespace accelvitals::cuda {
namespace {

using namespace nvidia;
using Blame = CudaCode::Blame;

/// With no compiler there is no kernel, but this still shows whether the GPU itself answers.
bool copies_work(const CudaContext& context) {
  constexpr std::uint32_t word = 0xa5c3'0f96;
  std::vector<std::uint32_t> words(1024);
  const cu::Address buffer = context.allocate(words.size() * sizeof word);
  context.cuda().fill_words(buffer, word, words.size());
  context.cuda().copy_to_host(words.data(), buffer, words.size() * sizeof word);
  return std::ranges::all_of(words, [](std::uint32_t each) { return each == word; });
}

/// Other calls that run out of memory wanted the host's.
bool wanted_gpu_memory(const CudaError& error) {
  const std::string_view call = error.call;
  return call == "cuCtxCreate_v2" || call == "cuMemAlloc_v2";
}

}  // namespace

Finding check_kernel(const CudaContext& context, const Key& key) {
  try {
    const KernelOutcome outcome = run_probe_kernel(context);
    if (outcome.wrong_words == 0) return passed(key, text("A kernel ran, and all {} words are right.", outcome.words));
    return found(reasons::wrong_result, key,
                 text("GPU {} computed {} of {} wrong, with no error.", key.device, outcome.wrong_words,
                      counted(outcome.words, "word")),
                 fix_for_wrong_data)
        .with("first", outcome.first_wrong);
  } catch (const CudaError& error) {
    if (cuda_code(error.code).blame != Blame::jit) throw;
    return judge_call_failure(error, key).with("copies", copies_work(context) ? "work" : "give wrong data");
  }
}

Finding judge_call_failure(const CudaError& error, const Key& key, const std::optional<Finding>& not_idle) {
  const CudaCode code = cuda_code(error.code);
  const std::string message = text("On GPU {}, {}.", key.device, error.what());
  Finding finding;
  if (code.blame == Blame::jit) {
    finding = found(reasons::jit_failed, key, message,
                    "Install all of the driver's compute libraries in its own version: libnvidia-ptxjitcompiler, "
                    "-nvvm, -nvvm70 and -gpucomp. In a container, upgrade the NVIDIA Container Toolkit.");
  } else if (code.blame == Blame::contention && not_idle) {
    finding = Finding(*not_idle).with("error", error.what());
  } else if (error.code == cu::out_of_memory && !wanted_gpu_memory(error)) {
    finding = found(reasons::not_run, key, text("Not tested, since the host is short of memory: {}.", error.what()));
  } else if (std::string_view(code.name).starts_with("MPS_")) {
    finding = found(reasons::mps_active, key, text("Not tested, since {}.", error.what()));
  } else if (error.code == cu::system_not_ready) {
    finding = found(reasons::fabric_not_ready, key, message, fix_for_fabric(true));
  } else if (error.code == cu::not_licensed) {
    finding =
        found(reasons::kernel_failed, key, message, "Give the virtual GPU a licence: see `journalctl -u nvidia-gridd`.")
            .as(Action::fix_software);
  } else {
    finding = found(
        reasons::kernel_failed, key, message,
        text("Look for an Xid in `dmesg`. {} If it comes back, have the GPU replaced.", fix_by_reset(key.device)));
  }
  return std::move(finding).with("meaning", code.meaning);
}

}  // namespace accelvitals::cuda
