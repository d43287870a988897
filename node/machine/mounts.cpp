#include "node/machine/mounts.hpp"

#include "base/format.hpp"
#include "base/redaction.hpp"
#include "base/strings.hpp"
#include "node/reasons.hpp"

namespace accelvitals {

Findings judge_mounts(const std::vector<UnresponsiveMount>& mounts) {
  Findings findings;
  for (const auto& mount : mounts) {
    findings.push_back(
        found(
            reasons::mount_unresponsive, {"mount", "", mount.point},
            text("The {} mount {} {}, so the software on it was not checked.", mount.type, mount.point, mount.trouble),
            text("Bring back its server or FUSE program, or detach it with `umount --lazy --no-canonicalize {}`.",
                 shell_word(mount.point)))
            .with("source", server_in(mount.source)));
  }
  return findings;
}

}  // namespace accelvitals
