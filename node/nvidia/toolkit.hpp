#pragma once

#include "knowledge/releases.hpp"

namespace accelvitals::nvidia {

/// One installed CUDA toolkit.
struct Toolkit {
  std::string folder;  ///< With links resolved.
  CudaRelease release;
  std::string version_file;
  std::string default_because;  ///< Empty for a spare toolkit.

  [[nodiscard]] bool is_default() const { return !default_because.empty(); }
};

}  // namespace accelvitals::nvidia
