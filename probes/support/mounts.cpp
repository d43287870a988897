#include "support/mounts.hpp"

#include "base/format.hpp"
#include "support/reasons.hpp"

namespace accelvitals {

Findings unresponsive_mounts(const NodeFiles& files) {
  Findings findings;
  if (files.guard() == nullptr) return findings;
  for (const auto& [mount, trouble] : files.guard()->unresponsive()) {
    findings.push_back(
        found(reasons::mount_unresponsive, {"mount", "", mount.point},
              text("The {} mount {} {}, so the software on it was not checked.", mount.type, mount.point, trouble),
              text("Bring back its server or FUSE program, or detach it with `umount --lazy --no-canonicalize {}`.",
                   shell_word(mount.point)))
            .with("source", mount.source));
  }
  return findings;
}

}  // namespace accelvitals
