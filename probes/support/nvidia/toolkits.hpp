#pragma once

#include "support/node.hpp"
#include "support/nvidia/releases.hpp"

namespace accelvitals::nvidia {

struct Toolkit {
  std::string folder;  ///< With links resolved.
  CudaRelease release;
  std::string version_file;
  std::string default_because;  ///< Empty for a spare toolkit.

  [[nodiscard]] bool is_default() const { return !default_because.empty(); }
};

/// The toolkit in a folder, if its version can be told.
std::optional<Toolkit> toolkit_at(const NodeFiles& files, const std::string& folder);
/// The folder of the toolkit that holds a program such as nvcc.
std::string toolkit_folder_of(const NodeFiles& files, const std::string& program);
/// The conda and Python environments that the job names or that lie under /opt. Home folders are not searched.
Strings shared_environments(const Node& node);

/// Each toolkit once, the default one first. A spare one is left out if its mount does not answer.
std::vector<Toolkit> find_toolkits(const Node& node);

}  // namespace accelvitals::nvidia
