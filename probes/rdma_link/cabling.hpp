// Lost bandwidth that an active port's state and rate do not show.
#pragma once

#include "rdma_link/roster.hpp"

namespace accelvitals::rdma {

/// Nothing for a port that is no bond.
std::optional<Finding> judge_bond(const NodeFiles& files, const Port& port);
/// Each PCIe link from the adapter up, against the lesser of its two ends. Nothing where they cannot be seen.
std::optional<Finding> judge_pcie(const NodeFiles& files, const Adapter& adapter);

}  // namespace accelvitals::rdma
