#pragma once

#include "node/nvidia/cupti_copies.hpp"
#include "node/nvidia/toolkits.hpp"

namespace accelvitals::nvidia {

/// The copies that the loader can reach, and those in toolkits, shared environments and `more_folders`, each of which
/// may be a library folder, a toolkit or an environment. Mounts that do not answer are left out.
std::vector<CuptiCopy> find_cupti_copies(const Node& node, const Strings& more_folders = {});

}  // namespace accelvitals::nvidia
