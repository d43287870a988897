#include "node/machine/process.hpp"

#include <cstdint>

#include "base/format.hpp"

namespace accelvitals {
namespace {

constexpr std::string_view hex_of_ids = "0123456789abcdef";

bool is_made_of(std::string_view value, std::string_view characters) {
  return value.find_first_not_of(characters) == std::string_view::npos;
}

/// Cgroup v1 has "slurm/uid_1000/job_977", and v2 "slurmstepd.scope/job_977". From Slurm 26.05 on, v2 has the job's
/// SLUID instead, such as "s5K1KKYAYG5D00".
std::string slurm_job_in(std::string_view parent, std::string_view folder) {
  constexpr std::size_t sluid_size = 14;
  const bool is_v2 = parent.ends_with("slurmstepd.scope");
  if ((is_v2 || parent.starts_with("uid_")) && folder.starts_with("job_")) {
    const auto id = parse_integer<std::uint32_t>(folder.substr(4));
    return id ? std::to_string(*id) : "";
  }
  const bool is_sluid = is_v2 && folder.size() == sluid_size && folder.starts_with('s') &&
                        is_made_of(folder.substr(1), "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ");
  return is_sluid ? std::string(folder) : "";
}

/// The cgroupfs driver has "podUID", and systemd's "kubepods-burstable-podUID.slice" with _ for each - of the UID.
std::string pod_in(std::string_view /*parent*/, std::string_view folder) {
  const std::string_view spelled = folder.starts_with("pod") ? folder.substr(3) : after(folder, "-pod");
  const std::string uid = replace_all(std::string(before(spelled, ".slice")), "_", "-");
  const std::string digits = replace_all(uid, "-", "");  // a static pod's has no dashes
  return digits.size() == 32 && uid.size() <= 36 && is_made_of(digits, hex_of_ids) ? "pod/" + uid : "";
}

/// The id stands alone, or as in "docker-ID.scope", "cri-containerd-ID.scope", "crio-ID" and "libpod-ID.scope".
std::string container_in(std::string_view /*parent*/, std::string_view folder) {
  folder = before(folder, ".scope");
  const std::string_view id = folder.substr(folder.find_last_of("-:") + 1);
  return id.size() == 64 && is_made_of(id, hex_of_ids) ? text("container/{}", id.substr(0, 12)) : "";
}

}  // namespace

std::string Process::describe() const {
  if (job.empty()) return text("{} (pid {})", name, pid);
  return text("{}{} ({}, pid {})", contains(job, "/") ? "" : "job ", job, name, pid);
}

std::string job_in_cgroups(std::string_view cgroups) {
  // Each line is "NUMBER:CONTROLLERS:/PATH", so no folder is the first field.
  std::vector<Strings> paths;
  for (const auto& line : lines(cgroups)) paths.push_back(split(line, '/'));
  for (const auto job_in : {slurm_job_in, pod_in, container_in}) {
    for (const Strings& folders : paths) {
      for (std::size_t depth = 1; depth < folders.size(); ++depth) {
        if (std::string job = job_in(folders[depth - 1], folders[depth]); !job.empty()) return job;
      }
    }
  }
  return "";
}

std::string with_pod_name(std::string job, const Strings& log_folders) {
  constexpr std::size_t longest_job = 150;
  for (const auto& folder : log_folders) {
    const Strings parts = split(folder, '_');  // NAMESPACE_NAME_UID
    if (parts.size() == 3 && job == "pod/" + parts[2])
      return printable(text("pod/{}/{}", parts[0], parts[1]), longest_job);
  }
  return job;
}

}  // namespace accelvitals
