// What the package managers have on record about the driver.
#include <cstdlib>
#include <ctime>

#include "base/format.hpp"
#include "base/redaction.hpp"
#include "driver/gather/gather.hpp"

namespace accelvitals::driver {
namespace {

constexpr std::size_t database_limit = 32 << 20;
constexpr std::size_t log_limit = 1 << 20;

std::string_view field_of(std::string_view paragraph, std::string_view name) {
  return trim(before(after(paragraph, text("\n{}: ", name)), "\n"));
}

bool is_of_driver(std::string_view name) {
  return contains(name, "nvidia") || contains(name, "libcuda1") || contains(name, "cuda-drivers");
}

/// "name state version" of each package that is at least partly installed.
Strings packages_in(std::string_view database) {
  Strings packages;
  for (; !database.empty(); database = after(database, "\n\n")) {
    const std::string_view name = before(after(database, "Package: "), "\n");
    if (!is_of_driver(name)) continue;
    const std::string_view paragraph = before(database, "\n\n");
    const Strings status = words(field_of(paragraph, "Status"));
    if (status.size() == 3 && status[2] != "config-files" && status[2] != "not-installed")
      packages.push_back(text("{} {} {}", name, status[2], field_of(paragraph, "Version")));
  }
  return packages;
}

/// "2026-03-02 06:25:41" is in the node's own time zone; "2026-03-02T06:25:41+0000" names one.
std::optional<WallTime> parse_log_time(const std::string& stamp) {
  std::tm parts{};
  if (::strptime(stamp.c_str(), "%Y-%m-%dT%H:%M:%S%z", &parts) != nullptr) {
    const auto offset = parts.tm_gmtoff;
    return WallTime(std::chrono::seconds(::timegm(&parts) - offset));
  }
  parts = {};
  if (::strptime(stamp.c_str(), "%Y-%m-%d %H:%M:%S", &parts) == nullptr) return std::nullopt;
  parts.tm_isdst = -1;
  return WallTime(std::chrono::seconds(std::mktime(&parts)));
}

/// The worker ends with this run, so nothing else sees the change.
void use_time_zone_of(const NodeFiles& files) {
  ::setenv("TZ", files.is_file("/etc/localtime") ? (":" + files.host_path("/etc/localtime")).c_str() : "UTC0", 1);
  ::tzset();
}

/// Whether a list such as "a:amd64 (1.0, 1.1), b:amd64 (2.0, automatic)" brings this version of the driver.
bool apt_brings(std::string_view list, const Version& version, bool is_upgrade) {
  for (; !list.empty(); list = after(list, "), ")) {
    const std::string_view versions = before(after(list, "("), ")");
    if (is_of_driver(before(list, " ")) && contains(is_upgrade ? after(versions, ", ") : versions, version.str()))
      return true;
  }
  return false;
}

std::optional<Upgrade> in_apt_history(const NodeFiles& files, const std::string& path, const Version& version) {
  const std::string log = files.read_tail(path, log_limit);
  std::optional<Upgrade> last;
  for (std::string_view rest = after(log, "Start-Date: "); !rest.empty(); rest = after(rest, "Start-Date: ")) {
    const std::string_view entry = before(rest, "Start-Date: ");
    if (!apt_brings(field_of(entry, "Upgrade"), version, true) &&
        !apt_brings(field_of(entry, "Downgrade"), version, true) &&
        !apt_brings(field_of(entry, "Install"), version, false))
      continue;
    if (const auto time = parse_log_time(std::string(before(entry, "\n"))))
      last = Upgrade{path, program_in(field_of(entry, "Commandline")), *time};
  }
  return last;
}

/// For the logs of dpkg, dnf, zypper and pacman, where a line begins with its time.
bool line_brings(const std::string& line, const Version& version) {
  if (!is_of_driver(line)) return false;
  if (contains(line, " upgrade ") || contains(line, " install ")) return contains(words(line).back(), version.str());
  if (contains(line, " -> ")) return contains(after(line, " -> "), version.str());
  return contains(line, version.str()) &&
         std::ranges::any_of(Strings{" Upgrade: ", " Downgrade: ", " Installed: ", "|install|", "] installed "},
                             [&](const auto& verb) { return contains(line, verb); });
}

std::optional<Upgrade> in_line_log(const NodeFiles& files, const std::string& path, const Version& version) {
  const std::string log = files.read_tail(path, log_limit);
  for (auto at = log.rfind(version.str()); at != std::string::npos;) {
    const std::size_t start = log.rfind('\n', at) + 1;
    const std::string line(trim(before(std::string_view(log).substr(start), "\n")));
    const auto time = parse_log_time(line.substr(line.starts_with('[') ? 1 : 0));
    if (time && line_brings(line, version)) return Upgrade{path, "", *time};
    at = start == 0 ? std::string::npos : log.rfind(version.str(), start - 1);
  }
  return std::nullopt;
}

std::optional<Upgrade> in_installer_log(const NodeFiles& files, const Version& version) {
  const std::string path = "/var/log/nvidia-installer.log";
  const auto written = time_written(files, path);
  if (!written || Version::find_in(field_of(files.read(path, 4096).value_or(""), "installer version")) != version)
    return std::nullopt;
  return Upgrade{path, "nvidia-installer", *written};
}

}  // namespace

std::vector<Package> read_packages(const NodeFiles& files, ReadingCache& cache) {
  const std::string path = "/var/lib/dpkg/status";
  const auto rows = cache.recall_file(files, path, [&]() -> std::optional<Strings> {
    const auto database = files.read(path, database_limit);
    return database ? std::optional(packages_in(*database)) : std::nullopt;
  });
  std::vector<Package> packages;
  for (const auto& row : rows.value_or(Strings{})) {
    const Strings fields = words(row);
    if (fields.size() != 3) continue;
    const std::string_view without_epoch = contains(fields[2], ":") ? after(fields[2], ":") : fields[2];
    packages.push_back(
        {fields[0], Version::find_in(without_epoch), fields[1] == "installed" || fields[1].starts_with("triggers")});
  }
  return packages;
}

std::optional<Upgrade> read_upgrade(const NodeFiles& files, const Version& version) {
  use_time_zone_of(files);
  for (const char* rotation : {"", ".1"}) {
    if (auto upgrade = in_apt_history(files, text("/var/log/apt/history.log{}", rotation), version)) return upgrade;
    for (const char* log : {"dpkg.log", "dnf.rpm.log", "zypp/history", "pacman.log"}) {
      if (auto upgrade = in_line_log(files, text("/var/log/{}{}", log, rotation), version)) return upgrade;
    }
  }
  return in_installer_log(files, version);
}

}  // namespace accelvitals::driver
