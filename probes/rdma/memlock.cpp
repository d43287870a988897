#include "rdma/memlock.hpp"

#include <linux/capability.h>
#include <sys/resource.h>

#include <array>

#include "base/format.hpp"
#include "rdma/reasons.hpp"

namespace accelvitals::rdma {
namespace {

constexpr std::uint64_t mebibyte = 1 << 20;
constexpr const char* how_to_raise =
    "Raise it where this process starts: LimitMEMLOCK=infinity in a systemd unit, `--ulimit memlock=-1` for Docker, or "
    "`* - memlock unlimited` in /etc/security/limits.conf and a new login.";

/// Programs that start jobs, and their usual units.
constexpr auto launchers =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"slurmd", "slurmd.service"},
                                                                  {"containerd", "containerd.service"},
                                                                  {"dockerd", "docker.service"},
                                                                  {"crio", "crio.service"}});

std::string size_text(std::uint64_t bytes) {
  return bytes >= mebibyte ? text("{} MiB", bytes / mebibyte) : text("{} KiB", bytes / 1024);
}

/// The capability counts only in the initial user namespace.
bool is_exempt() {
  const NodeFiles own;
  const std::string status = own.read("/proc/self/status").value_or("");
  const auto capabilities = parse_integer<std::uint64_t>(trim(before(after(status, "CapEff:"), "\n")), 16).value_or(0);
  const std::string users = own.value("/proc/self/uid_map");
  return (capabilities >> CAP_IPC_LOCK & 1U) != 0 && (users.empty() || users.ends_with(" 4294967295"));
}

std::string unit_of(const NodeFiles& proc, const std::string& pid, std::string_view usual) {
  for (const auto& line : lines(proc.read(text("/{}/cgroup", pid)).value_or(""))) {
    if (line.ends_with(".service")) return base_name(line);
  }
  return std::string(usual);
}

std::optional<Finding> judge_launcher(const NodeFiles& proc, const std::string& pid, std::string_view name,
                                      std::string_view usual_unit, double minimum) {
  const std::string limits = proc.read(text("/{}/limits", pid)).value_or("");
  const Strings row = words(before(after(limits, "Max locked memory"), "\n"));
  if (row.empty()) return std::nullopt;
  const std::string unit = unit_of(proc, pid, usual_unit);
  const Key key{"memlock", "", std::string(name)};
  const auto limit = parse_integer<std::uint64_t>(row[0]);
  if (!limit || static_cast<double>(*limit) >= minimum)
    return passed(key, text("Jobs of {} may lock {} memory.", name, limit ? size_text(*limit) + " of" : "unlimited"));
  return found(reasons::memlock_low, key,
               text("Jobs that {} starts inherit a limit of {} on locked memory, too little to register their buffers.",
                    name, size_text(*limit)),
               text("Run `systemctl edit {0}`, add LimitMEMLOCK=infinity under [Service], and `systemctl restart {0}`. "
                    "systemd does not read limits.conf.",
                    shell_word(unit)))
      .with("unit", unit)
      .as(Status::warn);
}

}  // namespace

std::optional<std::uint64_t> own_memlock_limit() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_MEMLOCK, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY || is_exempt()) return std::nullopt;
  return limit.rlim_cur;
}

Findings judge_memlock(const Run& run, const NodeFiles& files) {
  const double minimum = parse_decimal(run.setting("min_memlock_mib").value_or("")).value_or(0) * mebibyte;
  Findings findings;
  // Under --root, this process is no sample of the node's jobs.
  if (files.root().empty()) {
    const auto limit = own_memlock_limit();
    // An operator's shell is often no sample either, so a low limit of our own counts only if a registration fails.
    if (limit && static_cast<double>(*limit) < minimum) {
      findings.push_back(found(
          reasons::not_supported, {"memlock"},
          text("This process may lock only {}, too little for a job. Check the limit inside one.", size_text(*limit))));
    } else {
      findings.push_back(passed(
          {"memlock"}, text("This process may lock {} memory.", limit ? size_text(*limit) + " of" : "unlimited")));
    }
  }
  const NodeFiles proc = files.subtree("/proc");
  for (const auto& pid : proc.list("/")) {
    const std::string name = parse_integer(pid) ? proc.value(text("/{}/comm", pid)) : "";
    for (const auto& [program, unit] : launchers) {
      if (auto finding = name == program ? judge_launcher(proc, pid, program, unit, minimum) : std::nullopt)
        findings.push_back(std::move(*finding));
    }
  }
  return findings;
}

Finding memlock_exceeded(const Run& run, std::uint64_t limit, const std::string& failure) {
  return found(run.root().empty() ? reasons::memlock_low : reasons::not_permitted, {"memlock"},
               text("Memory cannot be registered, since this process may lock only {}.", size_text(limit)),
               how_to_raise)
      .with("failure", failure);
}

}  // namespace accelvitals::rdma
