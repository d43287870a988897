#pragma once

#include <optional>

#include "accelvitals/finding.hpp"
#include "base/time.hpp"

namespace accelvitals {

/// A finding's status or reason changed.
struct Change {
  WallTime time;
  std::string probe;
  Key key;
  std::optional<Status> from;  ///< Absent: it is new.
  std::optional<Status> to;    ///< Absent: it no longer applies.
  std::string reason;
  std::string message;
  std::string fix;
};

/// Oldest first.
using History = std::vector<Change>;

}  // namespace accelvitals
