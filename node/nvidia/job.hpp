#pragma once

#include <optional>

#include "base/strings.hpp"
#include "base/time.hpp"

namespace accelvitals::nvidia {

/// A process that has started CUDA, and is neither one of NVIDIA's services nor one of ours.
struct Job {
  int pid = 0;
  std::string name;
  Strings gpus;                     ///< The addresses of those whose nodes it has open.
  std::optional<Duration> started;  ///< After the boot.
};

}  // namespace accelvitals::nvidia
