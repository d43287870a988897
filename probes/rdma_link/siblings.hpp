// Settings in which the ports that jobs use should agree.
#pragma once

#include "rdma_link/roster.hpp"

namespace accelvitals::rdma {

/// For RoCE only: sysfs does not show an InfiniBand port's MTU.
Findings judge_mtus(const NodeFiles& files, const Roster& roster, std::optional<int> expected);
Findings judge_firmware(const Roster& roster);
Findings judge_subnets(const NodeFiles& files, const Roster& roster);

}  // namespace accelvitals::rdma
