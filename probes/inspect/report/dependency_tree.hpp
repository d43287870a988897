#pragma once

#include "inspect/load.hpp"

namespace accelvitals::inspect {

/// Each library under the object that first asks for it: an indented name, then its path and why that was chosen.
Pairs dependency_tree(const Load& load);
/// Adds the libraries that a file gets from outside a folder, each with why it was chosen.
void add_outside_libraries(const Load& load, const std::string& folder, std::map<std::string, std::string>& libraries);
/// Findings of the check `tree` that carry these rows as their evidence.
Findings tree_findings(const std::string& subject, const std::string& message, const Pairs& rows);
/// Two libraries that need each other, directly or not, in words; empty if there are none.
std::string dependency_loop(const LinkMap& map);

}  // namespace accelvitals::inspect
