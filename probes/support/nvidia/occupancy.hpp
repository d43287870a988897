// Whether a context may be made on a GPU.
#pragma once

#include "support/nvidia/nvml_device.hpp"

namespace accelvitals::nvidia {

struct Occupancy {
  std::optional<unsigned> compute_mode{};
  std::optional<unsigned> processes{};
  bool has_mps_clients = false;
  std::optional<GpuMemory> memory{};
  std::optional<unsigned> utilization{};  ///< Percent.
  std::string error{};                    ///< Why there is no `memory`, if a call failed.

  /// `part` is the GPU itself, or one of its MIG instances.
  static Occupancy read(NvmlDevice& gpu, NvmlDevice& part);
};

/// The skip that stands in for a check on a GPU that is not free. With `only_if_idle` off, only MPS and the compute
/// mode keep us away: there a context could break a job, and not merely slow it.
std::optional<Finding> objection_to_using(const Occupancy& occupancy, const Key& key, bool only_if_idle);

}  // namespace accelvitals::nvidia
