// Settings in which the ports that jobs use should agree.
#pragma once

#include "rdma_link/judge/roster.hpp"

namespace accelvitals::rdma_link {

/// For RoCE only: sysfs does not show an InfiniBand port's MTU.
Findings judge_mtus(const Roster& roster, std::optional<int> expected);
/// With no `expected` patterns, adapters of one board type are held to each other.
Findings judge_firmware(const Roster& roster, const Strings& expected);
/// The interfaces in each subnet that more than one of the jobs' RoCE adapters is in.
std::map<std::string, Strings> shared_subnets(const std::vector<Route>& routes, const Roster& roster);
Findings judge_subnets(const Facts& facts, const Roster& roster);

}  // namespace accelvitals::rdma_link
