#pragma once

#include "base/strings.hpp"

namespace accelvitals {

/// The files and folders whose content decides what a command runs: its program, each #! line's interpreter, and the
/// script or program behind a well-known interpreter or wrapper such as env. Other arguments are data, and left out.
/// `search_path` is the value of PATH. Throws std::runtime_error if programs are nested too deeply.
Strings files_run_by(const Strings& command, const std::string& search_path);

}  // namespace accelvitals
