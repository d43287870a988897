// Reading the node's files from a plugin. Unlike the rest of the SDK, this needs the library that
// accelvitals_add_probe links.
#pragma once

#include "accelvitals/probe.hpp"
#include "base/node_files.hpp"

namespace accelvitals {

/// The files of the node that a run is to judge. Under --root, no link and no ".." leads out of the root. It throws if
/// no descriptor is left, so that no file seems missing for that.
inline NodeFiles files_of(const Run& run) { return NodeFiles(run.root()).strict(); }

}  // namespace accelvitals
