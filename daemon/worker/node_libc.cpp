#include "daemon/worker/node_libc.hpp"

#include <gnu/libc-version.h>
#include <unistd.h>

#include "base/spawn.hpp"
#include "base/trust.hpp"
#include "base/version.hpp"
#include "daemon/installation.hpp"
#include "node/view/elf/elf_file.hpp"
#include "node/view/elf/platform.hpp"

namespace accelvitals {
namespace {

bool is_newer_than_ours(const NodeFiles& node, const std::string& libc) {
  try {
    const auto ours = Version::find_in(::gnu_get_libc_version());
    return std::ranges::any_of(ElfFile(node, libc).defined_versions(),
                               [&](const auto& name) { return Version::parse(after(name, "GLIBC_")) > ours; });
  } catch (const ElfError&) {
    return false;
  }
}

}  // namespace

void restart_on_newer_libc(const NodeFiles& node) {
  const Platform platform = Platform::of(node);
  const auto loader = node.real_path(platform.loader);
  if (!loader || !Platform::is_this_machine(platform.machine)) return;
  for (const auto& folder : platform.system_folders) {
    const Strings parts{*loader, folder + "/libc.so.6", folder + "/libm.so.6"};
    const auto usable = [&](const auto& path) {
      // --preload splits its list at these characters.
      return node.is_file(path) && Trust().objection(node, path).empty() &&
             node.host_path(path).find_first_of(": ") == std::string::npos;
    };
    if (!is_newer_than_ours(node, parts[1]) || !std::ranges::all_of(parts, usable)) continue;
    const Strings command{node.host_path(parts[0]), "--preload",
                          node.host_path(parts[1]) + ":" + node.host_path(parts[2]), this_program(), "on-node-libc"};
    ::execv(command[0].c_str(), exec_array(command).data());
  }
}

}  // namespace accelvitals
