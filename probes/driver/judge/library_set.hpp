#pragma once

#include "driver/facts.hpp"

namespace accelvitals::driver {

/// Which driver the libraries that the loader picks belong to.
struct LibrarySet {
  enum class State : std::uint8_t {
    unknown,   ///< No file's name has a version.
    whole,     ///< All are of `version`, which is that of a module, if any is known.
    shadowed,  ///< All of `version` are installed, but some are not the ones picked.
    orphaned,  ///< All are of `version`, and no module is.
    mixed
  };

  State state = State::unknown;
  std::optional<Version> version;
  bool uses_compat = false;  ///< libcuda and its compilers come from cuda-compat, and have no say in the above.

  [[nodiscard]] bool fits_a_module() const { return state != State::orphaned && state != State::mixed; }
};

LibrarySet library_set(const Facts& facts);

}  // namespace accelvitals::driver
