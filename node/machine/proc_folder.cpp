#include "node/machine/proc_folder.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "base/format.hpp"

namespace accelvitals {
namespace {

Strings names_below(const Descriptor& base, const std::string& folder) {
  const int opened = ::openat(base.get(), folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (opened < 0) return {};
  const auto close_stream = [](DIR* each) { ::closedir(each); };
  const std::unique_ptr<DIR, decltype(close_stream)> stream(::fdopendir(opened), close_stream);
  if (!stream) {
    ::close(opened);
    return {};
  }
  Strings names;
  while (const dirent* entry = ::readdir(stream.get())) {
    if (entry->d_name[0] != '.') names.emplace_back(entry->d_name);
  }
  return names;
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

}  // namespace

ProcFolder::ProcFolder(const NodeFiles& files)
    : proc_(files.locate("/proc")), pod_logs_(files.local().locate("/var/log/pods")) {}

std::optional<Process> ProcFolder::process(int pid) {
  const std::string name = read(text("{}/comm", pid));
  if (name.empty()) return std::nullopt;
  std::string job = job_in_cgroups(read(text("{}/cgroup", pid)));
  if (job.starts_with("pod/")) {
    if (!pods_) pods_ = names_below(pod_logs_, ".");
    job = with_pod_name(std::move(job), *pods_);
  }
  return Process{pid, printable(trim(name), 32), std::move(job), start_in(read(text("{}/stat", pid)))};
}

std::vector<int> ProcFolder::pids() const {
  std::vector<int> all;
  for (const auto& name : list(".")) {
    if (const auto pid = parse_integer(name)) all.push_back(*pid);
  }
  std::ranges::sort(all);
  return all;
}

Strings ProcFolder::list(const std::string& folder) const { return names_below(proc_, folder); }

std::string ProcFolder::read(const std::string& path) const {
  const Descriptor file(::openat(proc_.get(), path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  std::array<char, 16 << 10> buffer{};
  const ssize_t size = file ? ::read(file.get(), buffer.data(), buffer.size()) : 0;
  return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
}

std::string ProcFolder::link_target(const std::string& path) const {
  std::array<char, 512> buffer{};
  const ssize_t size = ::readlinkat(proc_.get(), path.c_str(), buffer.data(), buffer.size());
  return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
}

}  // namespace accelvitals
