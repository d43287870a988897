#include "rdma/gather/loopback/qp_loopback.hpp"

#include "rdma/gather/loopback/endpoint.hpp"

namespace accelvitals::rdma {
namespace {

/// 4.096 µs times 2 to this power is 268 ms, so that the adapter gives up, with a status, before the wait does.
constexpr std::uint8_t ack_timeout = 16;
/// 7 would mean for ever.
constexpr std::uint8_t retries = 6;

ibv_ah_attr own_destination(const Port& port, const ibv_port_attr& state, const QueuePairPath& path) {
  ibv_ah_attr destination{};
  destination.port_num = static_cast<std::uint8_t>(port.number);
  destination.dlid = state.lid;
  if (port.transport != Transport::infiniband || (state.flags & IBV_QPF_GRH_REQUIRED) != 0) {
    destination.is_global = 1;
    std::ranges::copy(path.gid.address.bytes, std::begin(destination.grh.dgid.raw));
    destination.grh.sgid_index = static_cast<std::uint8_t>(path.gid.index);
    destination.grh.hop_limit = 64;
  }
  return destination;
}

class ConnectedByHand {
 public:
  ConnectedByHand(const Verbs& verbs, ibv_pd* domain, const Port& port, const QueuePairPath& path)
      : verbs_(&verbs), endpoint_(verbs, domain) {
    ibv_qp_init_attr creation = endpoint_.queue_pair_attributes();
    queue_pair_ = create(verbs.create_qp, verbs.destroy_qp, domain, &creation);
    ibv_qp_attr change{};
    change.pkey_index = path.pkey_index;
    change.port_num = static_cast<std::uint8_t>(port.number);
    enter(IBV_QPS_INIT, change, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
    endpoint_.attach(queue_pair_.get());
  }

  void connect(const ConnectedByHand& peer, const ibv_ah_attr& destination, ibv_mtu mtu) {
    ibv_qp_attr change{};
    change.ah_attr = destination;
    change.path_mtu = mtu;
    change.dest_qp_num = peer.queue_pair_->qp_num;
    change.min_rnr_timer = 12;
    change.timeout = ack_timeout;
    change.retry_cnt = change.rnr_retry = retries;
    change.max_dest_rd_atomic = change.max_rd_atomic = 1;
    enter(IBV_QPS_RTR, change,
          IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
              IBV_QP_MIN_RNR_TIMER);
    enter(IBV_QPS_RTS, change,
          IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC);
  }

  Endpoint& endpoint() { return endpoint_; }

 private:
  void enter(ibv_qp_state state, ibv_qp_attr change, int fields) {
    change.qp_state = state;
    require(verbs_->modify_qp, queue_pair_.get(), &change, fields | IBV_QP_STATE);
  }

  const Verbs* verbs_;
  Endpoint endpoint_;
  Owned<ibv_qp> queue_pair_;
};

}  // namespace

ibv_port_attr query_port(const Verbs& verbs, ibv_context* context, const Port& port) {
  ibv_port_attr state{};
  require(verbs.query_port, context, port.number, &state);
  return state;
}

std::chrono::nanoseconds qp_loopback(const Verbs& verbs, ibv_pd* domain, const Port& port, const QueuePairPath& path) {
  const ibv_port_attr state = query_port(verbs, domain->context, port);
  const ibv_ah_attr destination = own_destination(port, state, path);
  ConnectedByHand first(verbs, domain, port, path);
  ConnectedByHand second(verbs, domain, port, path);
  first.connect(second, destination, state.active_mtu);
  second.connect(first, destination, state.active_mtu);
  return exchange(first.endpoint(), second.endpoint());
}

}  // namespace accelvitals::rdma
