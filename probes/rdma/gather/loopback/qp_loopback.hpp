#pragma once

#include "rdma/facts.hpp"
#include "rdma/gather/loopback/verbs.hpp"

namespace accelvitals::rdma {

/// Throws TestStopped.
ibv_port_attr query_port(const Verbs& verbs, ibv_context* context, const Port& port);

/// Connects two reliable queue pairs of one port by hand, with no IP stack and no subnet administrator, and exchanges a
/// message. Returns the round trip's time. Throws TestStopped.
std::chrono::nanoseconds qp_loopback(const Verbs& verbs, ibv_pd* domain, const Port& port, const QueuePairPath& path);

}  // namespace accelvitals::rdma
