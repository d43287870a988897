#pragma once

#include "base/strings.hpp"

namespace accelvitals {

/// What a reason means for the findings of other probes. The fields are those of av_relations.
struct Relations {
  Strings explains{};
  bool makes_reboot_unsafe = false;

  bool operator==(const Relations&) const = default;
};

}  // namespace accelvitals
