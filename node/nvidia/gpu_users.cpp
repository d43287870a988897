#include "node/nvidia/gpu_users.hpp"

#include "base/format.hpp"
#include "node/nvidia/reasons.hpp"

namespace accelvitals::nvidia {

void report_jobs(Judgement& judgement, const GpuUsers& users) {
  for (const auto& [address, processes] : users) {
    DeviceInfo device{.device = address, .kind = "gpu"};
    Strings jobs;
    for (const Process& process : processes) {
      if (process.job.empty() || device.jobs.size() == most_users_of_a_gpu) continue;
      device.jobs.emplace_back(std::to_string(process.pid), process.job);
      add_unique(jobs, process.job);
    }
    judgement.devices.push_back(std::move(device));
    for (const auto& job : jobs) {
      judgement.metrics.push_back({"gpu_job_info",
                                   "A Slurm job, pod or container that has a process on the GPU.",
                                   1,
                                   {{"device", address}, {"job_id", job}}});
    }
  }
}

void name_jobs(Findings& findings, const GpuUsers& users) {
  for (Finding& finding : findings) {
    if (!finding.is(reasons::gpu_busy) && !finding.is(reasons::mps_active)) continue;
    Strings seen;
    Strings names;  // one process stands for its job
    for (const auto& [address, processes] : users) {
      if (!finding.key.device.empty() && finding.key.device != address) continue;
      for (const Process& process : processes) {
        const std::string& whose = process.job.empty() ? process.name : process.job;
        if (is_among(whose, seen)) continue;
        seen.push_back(whose);
        names.push_back(process.describe());
      }
    }
    if (names.empty()) continue;
    const std::string list = list_in_prose(names, 3);
    finding.message += text(" In use by {}.", list);
    finding.add("job", list);
  }
}

}  // namespace accelvitals::nvidia
