// Whether somebody is unloading the driver. An unload removes the modules on top of `nvidia` first, and fails with
// "in use" if a probe opens the driver before its turn.
#pragma once

#include <map>
#include <string>

#include "base/strings.hpp"
#include "base/time.hpp"

namespace accelvitals::nvidia {

/// The modules on top of one load of `nvidia`. Each probe that opens the driver keeps this in its state.
struct ModuleHistory {
  std::string load{};  ///< Differs for each boot and each load of `nvidia`. Empty if it is not loaded.
  Instant read_at{};
  Strings loaded{};
  std::map<std::string, Instant> removed{};  ///< When each was first missed. It is forgotten after a minute.

  /// This reading, with the removals that it and the earlier history show.
  [[nodiscard]] ModuleHistory after(const ModuleHistory& earlier) const;
};

/// Those that use `nvidia` and are not being removed, from the text of /proc/modules.
Strings modules_on_driver(std::string_view listing);

}  // namespace accelvitals::nvidia
