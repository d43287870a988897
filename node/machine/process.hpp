// A process, and the job that its cgroup shows it to belong to.
#pragma once

#include <optional>

#include "base/strings.hpp"
#include "base/time.hpp"

namespace accelvitals {

struct Process {
  int pid = 0;
  std::string name{};
  std::string job{};                  ///< Empty if it is in no Slurm job, pod or container.
  std::optional<Duration> started{};  ///< After the boot.

  /// "job 977 (python3, pid 4242)", "pod/ml/train-0 (python3, pid 4242)" or "python3 (pid 4242)".
  [[nodiscard]] std::string describe() const;
};

/// From the text of /proc/PID/cgroup: a Slurm job's id or SLUID, "pod/UID", "container/ID", or nothing. Where one is
/// inside another, the first of these wins.
std::string job_in_cgroups(std::string_view cgroups);

/// Turns "pod/UID" into "pod/NAMESPACE/NAME", if one of the folders of /var/log/pods is that pod's.
std::string with_pod_name(std::string job, const Strings& log_folders);

}  // namespace accelvitals
