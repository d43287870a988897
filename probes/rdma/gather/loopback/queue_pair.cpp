#include "rdma/gather/loopback/queue_pair.hpp"

namespace accelvitals::rdma {

ibv_port_attr query_port(const Verbs& verbs, ibv_context* context, const Port& port) {
  ibv_port_attr state{};
  require(verbs.query_port, context, port.number, &state);
  return state;
}

ibv_ah_attr destination_for(const Port& port, const ibv_port_attr& state, const QueuePairPath& path, std::uint16_t lid,
                            const Address& gid) {
  ibv_ah_attr destination{};
  destination.port_num = static_cast<std::uint8_t>(port.number);
  destination.dlid = lid;
  if (port.transport != Transport::infiniband || (state.flags & IBV_QPF_GRH_REQUIRED) != 0) {
    destination.is_global = 1;
    std::ranges::copy(gid.bytes, std::begin(destination.grh.dgid.raw));
    destination.grh.sgid_index = static_cast<std::uint8_t>(path.gid.index);
    destination.grh.hop_limit = 64;
  }
  return destination;
}

QueuePair::QueuePair(const Verbs& verbs, ibv_pd* domain, ibv_qp_init_attr creation, const Port& port,
                     const QueuePairPath& path, unsigned access)
    : verbs_(&verbs), handle_(create(verbs.create_qp, verbs.destroy_qp, domain, &creation)) {
  ibv_qp_attr change{};
  change.pkey_index = path.pkey_index;
  change.port_num = static_cast<std::uint8_t>(port.number);
  change.qp_access_flags = access;
  enter(IBV_QPS_INIT, change, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
}

void QueuePair::connect(const PeerPath& connection) {
  ibv_qp_attr change{};
  change.ah_attr = connection.destination;
  change.path_mtu = connection.mtu;
  change.dest_qp_num = connection.peer_number;
  change.sq_psn = connection.first_sent;
  change.rq_psn = connection.first_received;
  change.min_rnr_timer = 12;
  change.timeout = connection.ack_timeout;
  change.retry_cnt = change.rnr_retry = 6;  // 7 would mean for ever
  change.max_dest_rd_atomic = change.max_rd_atomic = 1;
  enter(
      IBV_QPS_RTR, change,
      IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
  enter(IBV_QPS_RTS, change,
        IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC);
}

void QueuePair::enter(ibv_qp_state state, ibv_qp_attr change, int fields) {
  change.qp_state = state;
  require(verbs_->modify_qp, handle_.get(), &change, fields | IBV_QP_STATE);
}

}  // namespace accelvitals::rdma
