#include "rdma/gather/loopback/qp_loopback.hpp"

#include "rdma/gather/loopback/endpoint.hpp"

namespace accelvitals::rdma {

std::chrono::nanoseconds qp_loopback(const Verbs& verbs, ibv_pd* domain, const Port& port, const QueuePairPath& path) {
  // 268 ms, so that the adapter gives up, with a status, before the wait does.
  constexpr std::uint8_t ack_timeout = 16;
  const ibv_port_attr state = query_port(verbs, domain->context, port);
  const ibv_ah_attr destination = destination_for(port, state, path, state.lid, path.gid.address);
  Endpoint first(verbs, domain);
  QueuePair first_pair(verbs, domain, first.queue_pair_attributes(), port, path);
  first.attach(first_pair.get());
  Endpoint second(verbs, domain);
  QueuePair second_pair(verbs, domain, second.queue_pair_attributes(), port, path);
  second.attach(second_pair.get());
  first_pair.connect({destination, state.active_mtu, second_pair.get()->qp_num, ack_timeout});
  second_pair.connect({destination, state.active_mtu, first_pair.get()->qp_num, ack_timeout});
  return exchange(first, second);
}

}  // namespace accelvitals::rdma
