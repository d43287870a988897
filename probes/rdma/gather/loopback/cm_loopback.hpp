#pragma once

#include <rdma/rdma_cma.h>

#include "rdma/facts.hpp"
#include "rdma/gather/loopback/verbs.hpp"

namespace accelvitals::rdma {

/// librdmacm. It binds to the libibverbs that is loaded already.
struct ConnectionManager {
  /// Throws LoadError.
  ConnectionManager(const Run& run, const std::string& path, Key key, StepKind kind)
      : library(run, path, std::move(key), kind) {}
  ConnectionManager(const ConnectionManager&) = delete;
  ConnectionManager& operator=(const ConnectionManager&) = delete;

  VendorLibrary library;
  Export<rdma_event_channel*()> create_channel{library, "rdma_create_event_channel"};
  Export<void(rdma_event_channel*)> destroy_channel{library, "rdma_destroy_event_channel"};
  Export<int(rdma_event_channel*, rdma_cm_id**, void*, rdma_port_space)> create_id{library, "rdma_create_id"};
  Export<int(rdma_cm_id*)> destroy_id{library, "rdma_destroy_id"};
  Export<int(rdma_cm_id*, sockaddr*)> bind{library, "rdma_bind_addr"};
  Export<int(rdma_cm_id*, int)> listen{library, "rdma_listen"};
  Export<int(rdma_cm_id*, sockaddr*, sockaddr*, int)> resolve_address{library, "rdma_resolve_addr"};
  Export<int(rdma_cm_id*, int)> resolve_route{library, "rdma_resolve_route"};
  Export<int(rdma_cm_id*, ibv_pd*, ibv_qp_init_attr*)> create_qp{library, "rdma_create_qp"};
  Export<void(rdma_cm_id*)> destroy_qp{library, "rdma_destroy_qp"};
  Export<int(rdma_cm_id*, rdma_conn_param*)> connect{library, "rdma_connect"};
  Export<int(rdma_cm_id*, rdma_conn_param*)> accept{library, "rdma_accept"};
  Export<int(rdma_cm_id*, const void*, std::uint8_t)> reject{library, "rdma_reject"};
  Export<int(rdma_cm_id*)> disconnect{library, "rdma_disconnect"};
  Export<int(rdma_event_channel*, rdma_cm_event**)> get_event{library, "rdma_get_cm_event"};
  Export<int(rdma_cm_event*)> acknowledge{library, "rdma_ack_cm_event"};
  Export<const char*(rdma_cm_event_type)> event_text{library, "rdma_event_str"};
};

/// One connection from a port to itself, through rdma_cm. Members throw TestStopped.
class CmLoopback {
 public:
  /// Listens on the port's own address, at a free port number. 127.0.0.1 would be a wildcard, and fails on RoCE.
  CmLoopback(const Verbs& verbs, const ConnectionManager& manager, const Port& port, const LocalAddress& address);

  [[nodiscard]] sockaddr* listening_address() const { return rdma_get_local_addr(listener_.get()); }
  /// Connects, exchanges a message and disconnects. Returns the round trip's time. Call it once.
  std::chrono::nanoseconds run();

 private:
  struct Event;

  [[nodiscard]] Owned<rdma_cm_id> own(rdma_cm_id* id) const;
  [[nodiscard]] Owned<rdma_cm_id> make_id() const;
  [[nodiscard]] Event next_event(rdma_cm_event_type awaited, Instant deadline) const;
  /// Turns away every request without the nonce meanwhile. Returns the new id of a request.
  Owned<rdma_cm_id> await(rdma_cm_event_type awaited) const;

  const Verbs* verbs_;
  const ConnectionManager* manager_;
  std::array<std::byte, 16> nonce_{};
  sockaddr_storage source_{};
  Owned<rdma_event_channel> channel_;
  Owned<rdma_cm_id> listener_;
};

}  // namespace accelvitals::rdma
