#pragma once

#include "base/node_files.hpp"
#include "node/machine/mounts.hpp"

namespace accelvitals {

/// The mounts that guarded searches of these files have left out so far, in that order.
std::vector<UnresponsiveMount> unresponsive_mounts(const NodeFiles& files);

}  // namespace accelvitals
