#pragma once

#include "rdma/gather/loopback/verbs.hpp"

namespace accelvitals::rdma {

/// Throws TestStopped.
ibv_port_attr query_port(const Verbs& verbs, ibv_context* context, const Port& port);

/// The way from a port to the port with this LID and GID.
ibv_ah_attr destination_for(const Port& port, const ibv_port_attr& state, const QueuePairPath& path, std::uint16_t lid,
                            const Address& gid);

struct PeerPath {
  ibv_ah_attr destination;
  ibv_mtu mtu;
  std::uint32_t peer_number;
  std::uint8_t ack_timeout;  ///< 4.096 µs times 2 to this power.
  std::uint32_t first_sent = 0;
  std::uint32_t first_received = 0;
};

/// A reliable queue pair that is connected by hand, with no IP stack and no subnet administrator. Throws TestStopped.
class QueuePair {
 public:
  /// `access` is what the peer may do.
  QueuePair(const Verbs& verbs, ibv_pd* domain, ibv_qp_init_attr creation, const Port& port, const QueuePairPath& path,
            unsigned access = 0);

  void connect(const PeerPath& connection);
  [[nodiscard]] ibv_qp* get() const { return handle_.get(); }

 private:
  void enter(ibv_qp_state state, ibv_qp_attr change, int fields);

  const Verbs* verbs_;
  Owned<ibv_qp> handle_;
};

}  // namespace accelvitals::rdma
