#pragma once

#include "base/node_files.hpp"

namespace accelvitals {

/// The node's libraries may need a newer glibc than the one that the image or the tarball brings. If the node has a
/// newer one, this starts the worker again on it, with one argument. Otherwise it returns.
void restart_on_newer_libc(const NodeFiles& node);

}  // namespace accelvitals
