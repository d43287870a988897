#pragma once

#include "daemon/verdict/probe_record.hpp"

namespace accelvitals {

/// In place of a probe's name, in findings that come from none.
constexpr const char* whole_node = "node";

/// All that a report is made from. It does not change once it is shared.
struct Evidence {
  std::string node;
  Records records;
  std::map<std::string, Status> overrides;
  bool expects_hardware = false;
  WallTime started;                             ///< The `since` of findings that were true from the start.
  std::vector<ReportedFinding> own_findings{};  ///< What the daemon says of itself.

  /// The first moment after `at` when a result goes stale.
  [[nodiscard]] Instant next_expiry(Instant at) const;
};

/// The report as of `at`; of the probes in `only`, if that is not empty.
Report judge(const Evidence& evidence, Instant at, WallTime wall, const Strings& only = {});

/// A report that consists of one finding about the node.
Report report_of(const std::string& node, const Finding& finding, WallTime wall);

}  // namespace accelvitals
