#pragma once

#include "kernel_log/facts.hpp"

namespace accelvitals::kernel_log {

std::vector<Metric> measurements(const LogPlace& place, const Facts& facts);

}  // namespace accelvitals::kernel_log
