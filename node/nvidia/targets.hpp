// The GPUs and MIG instances that a test can run on.
#pragma once

#include <map>

#include "accelvitals/finding.hpp"
#include "node/nvidia/nvml.hpp"

namespace accelvitals::nvidia {

/// A GPU, or one MIG instance of it.
struct GpuTarget {
  std::string address{};
  std::string uuid{};  ///< As CUDA_VISIBLE_DEVICES takes it. NVML and CUDA number devices differently.

  [[nodiscard]] bool is_instance() const { return uuid.starts_with("MIG-"); }
  [[nodiscard]] Key key(std::string check) const { return {std::move(check), address, is_instance() ? uuid : ""}; }
  bool operator==(const GpuTarget&) const = default;
};

/// What NVML shows this process.
struct GpuListing {
  std::vector<GpuTarget> targets{};
  std::vector<Card> cards{};
  std::map<std::string, NvmlFailure> failures{};  ///< By address: why the GPU, or an instance of it, is no target.
  bool has_empty_mig = false;                     ///< A GPU is in MIG mode with no instance.
};

/// The same targets, with neighbours on different GPUs, so that workers do not queue for one GPU's lock.
std::vector<GpuTarget> spread_over_gpus(std::vector<GpuTarget> targets);

}  // namespace accelvitals::nvidia
