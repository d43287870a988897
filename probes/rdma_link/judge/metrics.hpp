// Names and labels follow node_exporter's, so that the series can be joined.
#pragma once

#include "rdma_link/judge/counters.hpp"

namespace accelvitals::rdma_link {

/// State and rate, and each device's `_info`.
std::vector<Metric> measure_ports(const Roster& roster);
std::vector<Metric> measure_counters(const Port& port, const std::vector<CounterReading>& readings);

}  // namespace accelvitals::rdma_link
