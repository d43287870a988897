#include "daemon/supervision/worker_environment.hpp"

#include "base/trust.hpp"

namespace accelvitals {
namespace {

bool matches_any(const std::string& name, const Strings& patterns) {
  return std::ranges::any_of(patterns, [&](const auto& pattern) { return matches(pattern, name); });
}

std::string trusted_folders(std::string_view library_path) {
  Strings kept;
  const NodeFiles files;
  for (const auto& folder : split(replace_all(std::string(library_path), ";", ":"), ':')) {
    if (folder.starts_with('/') && files.is_folder(folder) && Trust().objection(files, folder).empty())
      kept.push_back(folder);
  }
  return join(kept, ":");
}

}  // namespace

WorkerEnvironment WorkerEnvironment::from(const Strings& callers, bool under_root) {
  // The service manager's variables, and those that make a library load code of the caller's choosing.
  const Strings never{"NOTIFY_SOCKET", "WATCHDOG_*",  "LISTEN_*",        "LD_*", "CUDA_INJECTION*", "NVTX_INJECTION*",
                      "RDMAV_DRIVERS", "IBV_DRIVERS", "ACCELVITALS_ROOT"};
  const Strings about_this_machine{"CUDA_*", "NVIDIA_*", "SYSFS_PATH"};
  WorkerEnvironment environment;
  for (const auto& variable : callers) {
    const std::string name(before(variable, "="));
    if (name == "LD_LIBRARY_PATH" && !under_root) environment.library_path = trusted_folders(after(variable, "="));
    if (!matches_any(name, never) && !(under_root && matches_any(name, about_this_machine)))
      environment.variables.push_back(variable);
  }
  if (!environment.library_path.empty()) environment.variables.push_back("LD_LIBRARY_PATH=" + environment.library_path);
  if (!under_root) environment.of_jobs = callers;
  return environment;
}

}  // namespace accelvitals
