#pragma once

#include "report/report.hpp"

namespace accelvitals {

/// The Prometheus text format. `own` holds measurements of the program itself.
std::string to_prometheus(const Report& report, const std::vector<Metric>& own = {});
/// For a program that has no report.
std::string to_prometheus(const std::vector<Metric>& metrics);

}  // namespace accelvitals
