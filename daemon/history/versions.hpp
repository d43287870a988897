#pragma once

#include <map>
#include <string>
#include <vector>

#include "accelvitals/finding.hpp"
#include "base/time.hpp"

namespace accelvitals {

/// The last labels of each `_info` series that has a version, by its name, device and path.
using KnownVersions = std::map<std::string, Pairs>;

/// Brings `known` up to date. A series that comes or goes is no change, since a probe may skip a busy device.
std::vector<HistoryEvent> version_changes(KnownVersions& known, const std::vector<Metric>& metrics, WallTime wall);

}  // namespace accelvitals
