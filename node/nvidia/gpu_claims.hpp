#pragma once

#include "node/nvidia/driver_session.hpp"
#include "node/nvidia/gpu_lock.hpp"

namespace accelvitals::nvidia {

/// The driver lists only the processes of the caller's PID namespace, and the first one has a fixed number. A sandbox
/// can show that number too, and WSL shares its GPU with Windows.
bool sees_all_processes(const NodeFiles& files);

/// Keeps tests off the GPUs that jobs have, and lets accelvitals processes take turns on the others.
class GpuClaims {
 public:
  /// It opens the folder of the locks, so make it before the session enters a root.
  GpuClaims(const Run& run, DriverSession& session);

  /// The obstacle for a GPU that a job plainly has, so that no part need be started for it.
  std::optional<Obstacle> plainly_in_use(const GpuTarget& target, bool only_if_idle = true);
  /// The obstacle for a claimed GPU that is not known to be idle.
  std::optional<Obstacle> why_not_idle(const GpuTarget& target);
  /// Waits for its turn, then makes sure that the GPU is free. Throws CannotRun if it is not.
  [[nodiscard]] GpuLock claim(const GpuTarget& target, bool only_if_idle = true);
  [[nodiscard]] Occupancy occupancy_of(NvmlDevice gpu, const GpuTarget& target) const;

 private:
  Run run_;
  DriverSession* session_;
  Descriptor lock_folder_;
  bool sees_all_processes_;
};

}  // namespace accelvitals::nvidia
