#pragma once

#include "node/stages/gathering.hpp"
#include "rdma_link/facts.hpp"

namespace accelvitals::rdma_link {

/// Reads /sys, /proc and netlink. It never reads the counters of an NVSwitch bridge, not even for a capture.
void gather(const Gathering& gathering, const Options& options, const State& earlier, Facts& facts);

}  // namespace accelvitals::rdma_link
