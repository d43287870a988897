#pragma once

#include <map>

#include "report/change.hpp"
#include "report/report.hpp"

namespace accelvitals {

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
