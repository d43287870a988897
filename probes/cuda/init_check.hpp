// Loads and initialises libcuda as a job would, and finds the GPUs to test.
#pragma once

#include "cuda/init_failure.hpp"

namespace accelvitals::cuda {

struct LibraryOutcome {
  Finding finding;
  std::optional<nvidia::CudaRelease> release;
  bool is_loaded = false;
};

/// `is_needed` says that a missing libcuda is a fault.
LibraryOutcome check_library(nvidia::GpuAccess& access, bool is_needed);

struct InitOutcome {
  Findings findings;
  Findings untested;  ///< The skips that stand in for `kernel`.
  std::vector<nvidia::GpuTarget> targets;
  std::vector<Card> cards;
};

/// With `only_if_idle` off, GPUs that NVML cannot vouch for are targets too.
InitOutcome check_init(nvidia::GpuAccess& access, InitFacts facts, bool only_if_idle);

}  // namespace accelvitals::cuda
