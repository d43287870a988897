#pragma once

#include <fmt/core.h>

#include <string>

namespace accelvitals {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments);

/// fmt::format, compiled once and linked statically, so that a plugin needs no shared library but libc.
template <class... Arguments>
std::string text(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
  return format_arguments(pattern, fmt::make_format_args(arguments...));
}

}  // namespace accelvitals
