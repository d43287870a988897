// Which ports ought to be up, and at what rate.
#pragma once

#include "rdma_link/roster.hpp"

namespace accelvitals::rdma {

struct Expectation {
  std::size_t ports = 0;
  std::optional<double> gbps;
};

/// The `ports`, `state` and `rate` checks. Files are read only to explain a port that is not active.
Findings judge_states(const NodeFiles& files, const Roster& roster, const Expectation& expected);

}  // namespace accelvitals::rdma
