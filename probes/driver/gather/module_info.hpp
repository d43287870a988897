#pragma once

#include "base/node_files.hpp"

namespace accelvitals::driver {

/// What modinfo would print for version, license, vermagic, sig_id and signer, as "name=value".
/// Empty for a file that is no module, and nothing if it could not be opened.
std::optional<Strings> read_module_info(const NodeFiles& files, const std::string& path);

}  // namespace accelvitals::driver
