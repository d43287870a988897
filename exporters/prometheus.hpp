#pragma once

#include "report/report.hpp"

namespace accelvitals {

/// The Prometheus text format. `own` holds measurements of the program itself.
std::string to_prometheus(const Report& report, const std::vector<Metric>& own = {});

}  // namespace accelvitals
