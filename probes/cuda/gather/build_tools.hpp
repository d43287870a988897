// The programs that a build on this node would use. Nothing is run.
#pragma once

#include "cuda/facts.hpp"
#include "node/view/node.hpp"

namespace accelvitals::cuda {

std::vector<ToolOnPath> tools_on_path(const Node& node);
/// Nothing unless it is a gcc whose version, and the toolkit's limit on it, can both be told.
std::optional<HostCompiler> host_compiler(const Node& node, const nvidia::Toolkit& toolkit);

}  // namespace accelvitals::cuda
