#pragma once

#include "accelvitals/finding.hpp"

namespace accelvitals {

/// A network or FUSE mount that a search left out.
struct UnresponsiveMount {
  std::string point;
  std::string type;
  std::string source;
  std::string trouble;  ///< Completes a sentence about the mount.
};

/// `mount_unresponsive` for each, in their order.
Findings judge_mounts(const std::vector<UnresponsiveMount>& mounts);

}  // namespace accelvitals
