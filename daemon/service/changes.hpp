#pragma once

#include <map>

#include "report/report.hpp"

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

/// Compares each report with the one before. Findings that come or go without being a problem are no change.
class ChangeTracker {
 public:
  std::vector<Change> observe(const Report& report);

 private:
  struct Seen {
    Status status;
    std::string reason;
  };
  std::map<std::pair<std::string, Key>, Seen> seen_;
};

}  // namespace accelvitals
