#pragma once

#include <cstdint>
#include <cstdlib>
#include <string_view>

/// Each target defines it.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data,
                                      std::size_t size);  // NOLINT(readability-identifier-naming)

namespace accelvitals {

inline std::string_view fuzz_input(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

inline void insist(bool holds) {
  if (!holds) std::abort();
}

}  // namespace accelvitals
