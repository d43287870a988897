#include "tests/fakes/world.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <map>

#include "base/format.hpp"
#include "base/node_files.hpp"
#include "base/time.hpp"

namespace accelvitals::fake {
namespace {

const std::string& folder() {
  static const std::string path = [] {
    Dl_info self{};
    ::dladdr(reinterpret_cast<void*>(&folder), &self);
    return parent_folder(self.dli_fname);
  }();
  return path;
}

const std::map<std::string, std::string>& settings() {
  static std::map<std::string, std::string> values;
  static Instant stale_at{};
  if (now() < stale_at) return values;
  stale_at = now() + Duration(200);
  // A process that has changed its root since keeps what it had.
  if (const auto content = NodeFiles().read(folder() + "/simulated.conf")) {
    values.clear();
    for (const auto& line : lines(*content)) values[std::string(before(line, "="))] = after(line, "=");
  }
  return values;
}

std::string load_marker(int gpu) { return text("{}/simulated.load.{}", folder(), gpu); }

/// A GPU has the whole file, and an instance one byte of it.
struct flock part_of_marker(Unit unit, short type) {
  struct flock lock{};
  lock.l_type = type;
  lock.l_start = std::max(unit.instance, 0);
  lock.l_len = unit.instance < 0 ? 0 : 1;
  return lock;
}

std::optional<std::string> given(int gpu, const std::string& key) {
  const auto& all = settings();
  auto entry = all.find(std::to_string(gpu) + "." + key);
  if (entry == all.end()) entry = all.find(key);
  return entry != all.end() ? std::optional(entry->second) : std::nullopt;
}

/// What NVML shows of an H100 that one process keeps busy.
std::optional<std::string> usual_under_load(const std::string& key) {
  static const std::map<std::string, std::string> usual{
      {"utilization", "100"}, {"processes", "1"}, {"used_mib", "20800"}, {"slowdown", "0"}, {"milliwatts", "650000"}};
  const auto entry = usual.find(key);
  return entry != usual.end() ? std::optional(entry->second) : std::nullopt;
}

/// Any value of `uuid` stands for another card.
unsigned card_in(int gpu) {
  const auto name = setting(gpu, "uuid");
  return name ? 1 + static_cast<unsigned>(std::hash<std::string>()(*name) % 255) : 0;
}

std::optional<std::string> setting_of(Unit unit, const std::string& key, const char* fallback) {
  auto loaded = given(unit.gpu, "loaded." + key);
  if (!loaded) loaded = usual_under_load(key);
  std::string value = loaded && seconds_under_load(unit) ? *loaded : given(unit.gpu, key).value_or(fallback);
  if (value == "-") return std::nullopt;
  return value;
}

}  // namespace

std::optional<std::string> setting(int gpu, const std::string& key, const char* fallback) {
  return setting_of({gpu}, key, fallback);
}

std::optional<std::uint64_t> number(int gpu, const std::string& key, const char* fallback) {
  return number(Unit{gpu}, key, fallback);
}

std::optional<std::uint64_t> number(Unit unit, const std::string& key, const char* fallback) {
  const auto own = unit.instance < 0 ? std::nullopt : setting(unit.gpu, text("instance{}.{}", unit.instance, key));
  return parse_integer<std::uint64_t>(own ? *own : setting_of(unit, key, fallback).value_or(""));
}

int injected(const char* call, int gpu) {
  std::string fault = setting(gpu, std::string("call.") + call, "0").value_or("0");
  if (fault.starts_with("once ")) {
    // A setting for all GPUs is one odd answer, and not one for each.
    const int owner = settings().contains(text("{}.call.{}", gpu, call)) ? gpu : no_gpu;
    const Descriptor marker(
        ::open(text("{}/simulated.{}.{}", folder(), call, owner).c_str(), O_CREAT | O_EXCL | O_WRONLY, 0644));
    fault = marker ? std::string(after(fault, " ")) : "0";
  }
  if (fault == "crash") static_cast<void>(std::raise(SIGSEGV));
  while (fault == "hang") ::pause();
  return parse_integer(fault).value_or(0);
}

void journal(const std::string& line) {
  const Descriptor file(::open((folder() + "/simulated.log").c_str(), O_WRONLY | O_APPEND));
  if (file) write_all(file.get(), line + "\n");
}

Descriptor begin_load(Unit unit) {
  Descriptor marker(::open(load_marker(unit.gpu).c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0644));
  write_all(marker.get(), text("{:20}", now().time_since_epoch().count()));
  struct flock lock = part_of_marker(unit, F_RDLCK);
  ::fcntl(marker.get(), F_OFD_SETLK, &lock);
  journal(text("load {}", unit.gpu));
  return marker;
}

std::optional<double> seconds_under_load(Unit unit) {
  const Descriptor marker(::open(load_marker(unit.gpu).c_str(), O_RDONLY | O_CLOEXEC));
  struct flock lock = part_of_marker(unit, F_WRLCK);
  if (!marker || ::fcntl(marker.get(), F_OFD_GETLK, &lock) != 0 || lock.l_type == F_UNLCK) return std::nullopt;
  const auto start = parse_integer<Duration::rep>(trim(read_up_to(marker.get(), 20).value_or("")));
  return std::chrono::duration<double>(now() - Instant(Duration(start.value_or(0)))).count();
}

double heat(int gpu) {
  const auto heat_up = static_cast<double>(number(gpu, "heat_up_ms", "1").value_or(1));
  return std::min(1.0, 1000 * seconds_under_load({gpu}).value_or(0) / heat_up);
}

std::array<char, 16> Unit::uuid() const {
  return {'\x5e',
          '\xa7',
          0,
          static_cast<char>(card_in(gpu)),
          0,
          0,
          0,
          0,
          0,
          0,
          0,
          0,
          0,
          0,
          static_cast<char>(instance + 1),
          static_cast<char>(gpu)};
}

std::string Unit::uuid_text() const {
  return text("{}-5ea700{:02x}-0000-0000-0000-00000000{:02x}{:02x}", instance < 0 ? "GPU" : "MIG", card_in(gpu),
              instance + 1, gpu);
}

int gpu_count() { return static_cast<int>(number(no_gpu, "gpus", "0").value_or(0)); }

}  // namespace accelvitals::fake
