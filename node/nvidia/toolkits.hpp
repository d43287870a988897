#pragma once

#include "node/nvidia/toolkit.hpp"
#include "node/view/node.hpp"

namespace accelvitals::nvidia {

/// The toolkit in a folder, if its version can be told.
std::optional<Toolkit> toolkit_at(const NodeFiles& files, const std::string& folder);
/// The folder of the toolkit that holds a program such as nvcc.
std::string toolkit_folder_of(const NodeFiles& files, const std::string& program);
/// The conda and Python environments that the job names or that lie under /opt. Home folders are not searched.
Strings shared_environments(const Node& node);

/// Each toolkit once, the default one first. A spare one is left out if its mount does not answer.
std::vector<Toolkit> find_toolkits(const Node& node);

}  // namespace accelvitals::nvidia
