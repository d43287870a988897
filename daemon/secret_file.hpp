#pragma once

#include <string>

namespace accelvitals {

/// A regular file of at most 1 MiB, such as a key or a certificate. Throws UsageError, which quotes none of it.
std::string read_secret_file(const std::string& path);

}  // namespace accelvitals
