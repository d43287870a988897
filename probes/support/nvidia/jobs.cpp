#include "support/nvidia/jobs.hpp"

#include <unistd.h>

#include <array>

#include "base/format.hpp"
#include "support/node.hpp"

namespace accelvitals::nvidia {
namespace {

constexpr std::size_t most_descriptors = 200'000;

/// The kernel keeps 15 characters of a name.
bool is_service(std::string_view name) {
  constexpr std::array services{"accelvitals",     "nvidia-persiste", "nv-fabricmanage", "nv-hostengine",
                                "dcgm-exporter",   "nvidia-smi",      "nvidia-device-p", "nvidia-gpu-devi",
                                "k8s-device-plug", "gpu-feature-dis", "gpu-kubelet-plu", "nvidia-imex",
                                "nvidia-gridd",    "nvidia-powerd",   "nvidia-cuda-mps"};
  return std::ranges::any_of(services, [&](const char* service) { return name.starts_with(service); });
}

std::optional<Duration> start_in(const std::string& stat) {
  // The name, which is the second field, may hold spaces and brackets.
  constexpr std::size_t place_after_name = 19;
  const Strings fields = words(std::string_view(stat).substr(stat.rfind(')') + 1));
  const auto ticks = fields.size() > place_after_name ? parse_integer<long>(fields[place_after_name]) : std::nullopt;
  if (!ticks) return std::nullopt;
  const long a_second = ::sysconf(_SC_CLK_TCK);
  return std::chrono::seconds(std::clamp(*ticks / a_second, 0L, 1L << 40U)) +
         Duration(*ticks % a_second * 1000 / a_second);
}

/// Calls `visit` with each process's id, its folder on this machine and the names of the NVIDIA nodes that it has open,
/// for as long as that returns true.
template <class Visit>
void visit_processes(const NodeFiles& files, Visit visit) {
  // A node has thousands of processes, so the root is resolved once and not for each.
  const std::string proc = files.host_path("/proc");
  const NodeFiles own;
  std::size_t looked_at = 0;
  for (const auto& entry : own.list(proc)) {
    const auto pid = parse_integer(entry);
    if (!pid) continue;
    const std::string folder = text("{}/{}", proc, entry);
    Strings nodes;
    for (const auto& number : own.list(folder + "/fd")) {
      if (++looked_at > most_descriptors) break;
      // The GPU Operator's nodes lie under its own root, and a replaced node is followed by " (deleted)".
      const std::string target = own.link_target(text("{}/fd/{}", folder, number)).value_or("");
      if (contains(target, "/dev/nvidia")) add_unique(nodes, base_name(before(target, " (")));
    }
    if (!visit(*pid, folder, nodes) || looked_at > most_descriptors) return;
  }
}

/// Each with the names of its open nodes in the place of `gpus`.
std::vector<Job> jobs_with_nodes(const NodeFiles& files) {
  const NodeFiles own;
  std::vector<Job> jobs;
  visit_processes(files, [&](int pid, const std::string& folder, const Strings& nodes) {
    if (!is_among("nvidia-uvm", nodes)) return true;
    Job job{pid, printable(own.value(folder + "/comm"), 32), nodes, start_in(own.value(folder + "/stat"))};
    if (!is_service(job.name)) jobs.push_back(std::move(job));
    return true;
  });
  return jobs;
}

/// For a user who may not see its descriptors. By default it holds every GPU.
bool is_unseen_persistence_daemon(const NodeFiles& files, int pid) {
  const std::string folder = text("/proc/{}", pid);
  return files.list(folder + "/fd").empty() &&
         !contains(files.read(folder + "/cmdline").value_or(""), "--no-persistence-mode");
}

}  // namespace

std::map<std::string, std::string> gpu_node_names(const NodeFiles& files) {
  std::map<std::string, std::string> names;
  for (const auto& address : files.list("/proc/driver/nvidia/gpus")) {
    const std::string information = files.read(text("/proc/driver/nvidia/gpus/{}/information", address)).value_or("");
    const auto field = [&](const char* name) { return trim(before(after(information, name), "\n")); };
    if (field("GPU Excluded:") == "Yes" || field("Blacklisted:") == "Yes") {
      names[address] = "";
    } else if (const auto minor = parse_integer<unsigned>(field("Device Minor:"))) {
      names[address] = text("nvidia{}", *minor);
    }
  }
  return names;
}

std::vector<Job> find_jobs(const NodeFiles& files) {
  std::vector<Job> jobs = jobs_with_nodes(files);
  if (jobs.empty()) return jobs;
  const auto node_names = gpu_node_names(files);
  for (Job& job : jobs) {
    const Strings nodes = std::exchange(job.gpus, {});
    for (const auto& [address, name] : node_names) {
      if (is_among(name, nodes)) job.gpus.push_back(address);
    }
  }
  return jobs;
}

std::size_t count_unheld_gpus(const NodeFiles& files, std::size_t count) {
  const NodeFiles own;
  Strings held;
  visit_processes(files, [&](int /*pid*/, const std::string& folder, const Strings& nodes) {
    if (nodes.empty() || own.value(folder + "/comm").starts_with("accelvitals")) return true;
    for (const auto& node : nodes) {
      if (parse_integer<unsigned>(after(node, "nvidia"))) add_unique(held, node);
    }
    return held.size() < count;
  });
  if (held.size() >= count) return 0;
  const bool has_daemon = std::ranges::any_of(processes_named(files, "nvidia-persistenced"),
                                              [&](int pid) { return is_unseen_persistence_daemon(files, pid); });
  return has_daemon ? 0 : count - held.size();
}

std::string name_a_job(const Run& run) {
  const auto jobs = jobs_with_nodes(NodeFiles(run.root()));
  return jobs.empty() ? "" : text("{} (pid {})", jobs.front().name, jobs.front().pid);
}

}  // namespace accelvitals::nvidia
