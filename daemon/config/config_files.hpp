// Finds and reads the config file, and the drop-ins in the config.d beside it.
#pragma once

#include "base/strings.hpp"

namespace accelvitals {

struct ConfigFile {
  std::string path;
  std::string source;
};

/// For all the files together.
constexpr std::size_t config_size_limit = 256 << 10;

/// In the order in which they are merged. An empty `file` is the default one. It stops reading past the size limit.
/// Throws UsageError.
std::vector<ConfigFile> read_config_files(const std::string& file);

}  // namespace accelvitals
