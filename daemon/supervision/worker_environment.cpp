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
  // The service manager's variables, those that make the loader take code of the caller's choosing, and a secret.
  const Strings never{"NOTIFY_SOCKET", "WATCHDOG_*", "LISTEN_*", "LD_*", "ACCELVITALS_ROOT", "ACCELVITALS_PASSWORD"};
  WorkerEnvironment environment;
  environment.under_root = under_root;
  for (const auto& variable : callers) {
    const std::string name(before(variable, "="));
    if (name == "LD_LIBRARY_PATH" && !under_root) environment.library_path = trusted_folders(after(variable, "="));
    if (!matches_any(name, never)) environment.variables.push_back(variable);
  }
  if (!environment.library_path.empty()) environment.variables.push_back("LD_LIBRARY_PATH=" + environment.library_path);
  if (!under_root) environment.of_jobs = callers;
  return environment;
}

void WorkerEnvironment::withhold(const DeclaredInterests& interests) {
  std::erase_if(variables, [&](const std::string& variable) {
    const std::string name(before(variable, "="));
    return matches_any(name, interests.unsafe_variables) ||
           (under_root && matches_any(name, interests.machine_variables));
  });
}

}  // namespace accelvitals
