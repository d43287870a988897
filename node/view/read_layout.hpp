#pragma once

#include "base/node_files.hpp"
#include "node/view/layout.hpp"

namespace accelvitals {

/// What the config says of the layout. What is empty is detected.
struct LayoutSettings {
  std::string driver_root{};  ///< "/" for the node itself.
  Strings driver_library_dirs{};
};

/// From files alone. Probes get it from `Node::layout()`.
NodeLayout detect_layout(const NodeFiles& files, const LayoutSettings& settings);

}  // namespace accelvitals
