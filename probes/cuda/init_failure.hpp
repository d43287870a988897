// Ties an error from cuInit to its cause.
#pragma once

#include "support/nvidia/gpu_access.hpp"

namespace accelvitals::cuda {

struct InitFacts {
  nvidia::DriverLibrary library;
  std::optional<Version> module;
  std::optional<std::string> visible_devices;  ///< CUDA_VISIBLE_DEVICES
  std::optional<Finding> refusal;
  std::optional<Finding> no_gpu_node;  ///< Set if there is no /dev/nvidiaN at all.
  bool has_nvswitch = false;
  bool uses_hmm = false;
  bool has_only_empty_mig = false;  ///< NVML sees GPUs, each in MIG mode with no instance.

  /// Reads files only.
  static InitFacts gather(const Node& node, const nvidia::GpuAccess& access);
};

Finding judge_init_failure(const nvidia::CudaError& error, const InitFacts& facts, const Key& key);

/// `gpus_hidden`, where `hidden` completes "CUDA_VISIBLE_DEVICES hides ...".
Finding hidden_by_variable(Key key, const std::string& value, std::string_view hidden);

}  // namespace accelvitals::cuda
