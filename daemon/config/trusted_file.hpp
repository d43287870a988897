#pragma once

#include "base/descriptor.hpp"

namespace accelvitals {

/// Throws UsageError if another user could change this file or folder of the config. Gives false, with errno set, if it
/// is not there: it must then be left alone, since another user may be about to make it.
bool admit_config_path(const std::string& path);

/// Opens a file of the config, with that check. Nothing, with errno set, if it cannot be opened.
Descriptor open_config_file(const std::string& path);

}  // namespace accelvitals
