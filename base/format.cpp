#define FMT_HEADER_ONLY
#include "base/format.hpp"

#include <fmt/format.h>

namespace accelvitals {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

}  // namespace accelvitals
