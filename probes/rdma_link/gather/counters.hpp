#pragma once

#include "base/node_files.hpp"
#include "rdma_link/facts.hpp"

namespace accelvitals::rdma_link {

/// One sample for each rule. It does not open a counter whose history says that it is too early at `at`.
std::map<std::string, CounterSample> sample_counters(const NodeFiles& files, const Port& port,
                                                     const PortHistory& history, Instant at);
/// 0 where the driver does not count them.
std::uint64_t read_rdma_writes(const NodeFiles& files, const Port& port);

}  // namespace accelvitals::rdma_link
