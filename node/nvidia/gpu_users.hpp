// Who uses each GPU.
#pragma once

#include <map>

#include "node/machine/process.hpp"
#include "node/stages/judgement.hpp"

namespace accelvitals::nvidia {

inline constexpr std::size_t most_users_of_a_gpu = 64;

/// By the GPU's address. An idle GPU has an empty list, and one that was not read has none.
using GpuUsers = std::map<std::string, std::vector<Process>>;

/// Adds each GPU's jobs, as a device and as `gpu_job_info`.
void report_jobs(Judgement& judgement, const GpuUsers& users);

/// Makes `gpu_busy` and `mps_active` say who uses their GPU, or any GPU where they name none.
void name_jobs(Findings& findings, const GpuUsers& users);

}  // namespace accelvitals::nvidia
