// Reads what a fix needs to know of the package manager.
#pragma once

#include "base/node_files.hpp"
#include "knowledge/packages.hpp"

namespace accelvitals {

/// For any tree of files. The node's own are in its layout.
Packages detect_packages(const NodeFiles& files);
/// Looks up the package of a file that a fix may name. It is costly on Debian and Ubuntu, and free elsewhere.
void note_owner(const NodeFiles& files, Packages& packages, const std::string& path);
/// Both in one.
Packages packages_owning(const NodeFiles& files, const std::string& path);

}  // namespace accelvitals
