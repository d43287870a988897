// One copy of CUPTI, in a process of its own: two would clash.
#pragma once

#include "cupti/cupti_api.hpp"
#include "model/nvidia/releases.hpp"
#include "support/node.hpp"

namespace accelvitals::cupti {

struct Candidate {
  std::string path;
  std::string soname;
  bool is_expected = false;

  /// No job is known to need a copy that is not expected.
  [[nodiscard]] StepKind step_kind() const { return is_expected ? StepKind::vendor : StepKind::advisory; }
  [[nodiscard]] Status status_of_fault() const { return is_expected ? Status::fail : Status::warn; }
};

/// The CUDA release that brought a value of cuptiGetVersion.
std::optional<nvidia::CudaRelease> release_of_api(std::uint32_t version);

/// The `fit` of a copy of this release, with a driver that supports `driver`.
Finding judge_fit(const Candidate& copy, nvidia::CudaRelease release, std::optional<nvidia::CudaRelease> driver);

/// Reports `load` and `fit`.
void check_load(const Run& run, const Candidate& copy, std::optional<nvidia::CudaRelease> driver);

}  // namespace accelvitals::cupti
