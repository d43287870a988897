// Where a file stands in a Python environment.
#pragma once

#include "node/view/node.hpp"

namespace accelvitals::inspect {

/// Whether a file is named as Python's extension modules are.
inline bool is_extension(std::string_view path) { return contains(path, ".cpython-") || path.ends_with(".abi3.so"); }
/// The site-packages folder that a path lies in; empty if none.
std::string site_folder_of(const std::string& path);
/// The folder of the installed package that holds a path; empty outside site-packages.
std::string package_of(const std::string& path);
/// The folder whose libraries may have been loaded before this file: its site-packages, or else its top package.
std::string sibling_folder_of(const NodeFiles& files, const std::string& path);
/// The interpreter of the environment that a path lies in; empty if none.
std::string interpreter_of(const NodeFiles& files, const std::string& path);
/// The interpreter of the conda or virtual environment that the job has activated; empty if none.
std::string active_interpreter(const Node& node);

}  // namespace accelvitals::inspect
