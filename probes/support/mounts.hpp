#pragma once

#include "accelvitals/finding.hpp"
#include "base/node_files.hpp"

namespace accelvitals {

/// `mount_unresponsive` for each mount that a guarded search of these files has left out so far, in that order.
Findings unresponsive_mounts(const NodeFiles& files);

}  // namespace accelvitals
