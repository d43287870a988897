// Settings that pass a loopback and still break traffic between nodes.
#pragma once

#include "support/node.hpp"
#include "support/rdma/adapter.hpp"

namespace accelvitals::rdma {

/// NCCL_IB_GID_INDEX, from the jobs' environment or /etc/nccl.conf, against each active RoCE port's table.
Findings judge_pinned_gid(const Node& node, const std::vector<Adapter>& adapters);

/// Access control on the PCIe switches that join an adapter to a GPU. Only root can read it.
Findings judge_acs(const NodeFiles& files, const std::vector<Adapter>& adapters);

}  // namespace accelvitals::rdma
