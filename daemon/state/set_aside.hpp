#pragma once

#include <string>

namespace accelvitals {

/// Renames a file to PATH + SUFFIX, with a number after that if the name is taken. Returns the new path, or "" with
/// errno.
std::string set_aside(const std::string& path, const char* suffix);

}  // namespace accelvitals
