// Lost bandwidth that an active port's state and rate do not show.
#pragma once

#include "rdma_link/judge/roster.hpp"

namespace accelvitals::rdma_link {

/// Nothing for a port that is no bond.
std::optional<Finding> judge_bond(const Link& link);
/// Whether it is known to run below the lesser of its two ends.
bool is_degraded(const PcieLink& link);
/// Each PCIe link from the adapter up. Nothing where they cannot be seen.
std::optional<Finding> judge_pcie(const Facts& facts, const Adapter& adapter);

}  // namespace accelvitals::rdma_link
