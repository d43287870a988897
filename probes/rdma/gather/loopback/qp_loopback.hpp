#pragma once

#include "rdma/facts.hpp"
#include "rdma/gather/loopback/queue_pair.hpp"

namespace accelvitals::rdma {

/// Connects two reliable queue pairs of one port, and exchanges a message. Returns the round trip's time. Throws
/// TestStopped.
std::chrono::nanoseconds qp_loopback(const Verbs& verbs, ibv_pd* domain, const Port& port, const QueuePairPath& path);

}  // namespace accelvitals::rdma
