// Which ports ought to be up, and at what rate.
#pragma once

#include "rdma_link/judge/roster.hpp"

namespace accelvitals::rdma_link {

/// The `ports`, `state` and `rate` checks.
Findings judge_states(const Roster& roster, const Expectation& expected);

}  // namespace accelvitals::rdma_link
