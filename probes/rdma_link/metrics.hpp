// Names and labels follow node_exporter's, so that the series can be joined.
#pragma once

#include "rdma_link/counters.hpp"

namespace accelvitals::rdma {

/// State and rate, and each device's `_info`.
void measure_ports(const Run& run, const Roster& roster);
void measure_counters(const Run& run, const Port& port, const std::vector<CounterReading>& readings);

}  // namespace accelvitals::rdma
