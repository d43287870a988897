#include "support/elf/platform.hpp"

#include <elf.h>

namespace accelvitals {
namespace {

Platform x86() { return {EM_X86_64, "x86_64", "/lib64/ld-linux-x86-64.so.2", 0x303, {}, {}, {}}; }
Platform arm() { return {EM_AARCH64, "aarch64", "/lib/ld-linux-aarch64.so.1", 0xa03, {}, {}, {}}; }

#if defined(__x86_64__)
constexpr std::uint16_t own_machine = EM_X86_64;

// Each level is told by the features that real processors of that level were the first to have together.
Strings cpu_levels() {
  Strings levels;
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl"))
    levels.emplace_back("glibc-hwcaps/x86-64-v4");
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) levels.emplace_back("glibc-hwcaps/x86-64-v3");
  if (__builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("popcnt"))
    levels.emplace_back("glibc-hwcaps/x86-64-v2");
  return levels;
}
#else
constexpr std::uint16_t own_machine = EM_AARCH64;

Strings cpu_levels() { return {}; }
#endif

}  // namespace

bool Platform::is_this_machine(std::uint16_t machine) { return machine == own_machine; }

Platform Platform::of(const NodeFiles& files) {
  Platform platform = x86();
  Platform other = arm();
  if (!is_this_machine(platform.machine)) std::swap(platform, other);
  if (!files.exists(platform.loader) && files.exists(other.loader)) platform = other;
  if (is_this_machine(platform.machine)) platform.cpu_subfolders = cpu_levels();

  const std::string multiarch = "lib/" + platform.name + "-linux-gnu";
  const auto real_loader = files.real_path(platform.loader);
  const bool debian = real_loader ? contains(*real_loader, multiarch) : files.is_folder("/usr/" + multiarch);
  platform.lib_token = debian ? multiarch : "lib64";
  platform.system_folders = {"/" + platform.lib_token, "/usr/" + platform.lib_token};
  if (debian) append(platform.system_folders, {"/lib", "/usr/lib"});
  return platform;
}

}  // namespace accelvitals
