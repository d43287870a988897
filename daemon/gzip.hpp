#pragma once

#include <optional>
#include <string>

namespace accelvitals {

/// Nothing if zlib is short of memory.
std::optional<std::string> gzip(const std::string& plain);

}  // namespace accelvitals
