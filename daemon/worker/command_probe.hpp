#pragma once

#include "accelvitals/finding.hpp"
#include "base/strings.hpp"

namespace accelvitals {

/// Runs a site's script, with no shell, and reads its output and exit code as Nagios does.
/// Throws if it cannot start or is killed.
Finding run_command(const Strings& command, const std::string& root);

}  // namespace accelvitals
