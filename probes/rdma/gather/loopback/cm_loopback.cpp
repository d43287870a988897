#include "rdma/gather/loopback/cm_loopback.hpp"

#include <net/if.h>
#include <poll.h>

#include <cstring>

#include "base/format.hpp"
#include "rdma/gather/loopback/endpoint.hpp"

namespace accelvitals::rdma {
namespace {

/// Shorter than the wait for its event, so that the kernel's own error is what gets reported.
constexpr int resolution_milliseconds = static_cast<int>(longest_wait.count() / 2);

sockaddr_storage socket_address(const LocalAddress& local) {
  sockaddr_storage storage{};
  if (local.address.is_ipv4()) {
    auto& four = reinterpret_cast<sockaddr_in&>(storage);
    four.sin_family = AF_INET;
    std::memcpy(&four.sin_addr, &local.address.bytes[12], sizeof four.sin_addr);
  } else {
    auto& six = reinterpret_cast<sockaddr_in6&>(storage);
    six.sin6_family = AF_INET6;
    std::memcpy(&six.sin6_addr, local.address.bytes.data(), sizeof six.sin6_addr);
    if (local.address.is_link_local()) six.sin6_scope_id = ::if_nametoindex(local.interface.c_str());
  }
  return storage;
}

/// A queue pair on an id, with its buffers.
class Connection {
 public:
  Connection(const Verbs& verbs, const ConnectionManager& manager, rdma_cm_id* id)
      : domain_(verbs.make_domain(id->verbs)), endpoint_(verbs, domain_.get()) {
    ibv_qp_init_attr creation = endpoint_.queue_pair_attributes();
    require(manager.create_qp, id, domain_.get(), &creation);
    queue_pair_ = {id, [&manager](rdma_cm_id* made) { manager.destroy_qp(made); }};
    endpoint_.attach(id->qp);
  }

  Endpoint& endpoint() { return endpoint_; }

 private:
  Owned<ibv_pd> domain_;
  Endpoint endpoint_;
  Owned<rdma_cm_id> queue_pair_;
};

/// With no resources for reads, and no memory that is open to a peer.
rdma_conn_param connection_parameters() {
  rdma_conn_param parameters{};
  parameters.retry_count = parameters.rnr_retry_count = 6;
  return parameters;
}

}  // namespace

/// A copy. The event itself is acknowledged at once, or rdma_destroy_id would block for ever.
struct CmLoopback::Event {
  rdma_cm_event_type type;
  int status;
  rdma_cm_id* id;
  bool has_nonce;
};

CmLoopback::CmLoopback(const Verbs& verbs, const ConnectionManager& manager, const Port& port,
                       const LocalAddress& address)
    : verbs_(&verbs),
      manager_(&manager),
      source_(socket_address(address)),
      channel_(create(manager.create_channel, manager.destroy_channel)),
      listener_(make_id()) {
  fill_randomly(nonce_);
  set_nonblocking(channel_->fd);
  require(manager.bind, listener_.get(), reinterpret_cast<sockaddr*>(&source_));
  // The first device that has the address wins.
  const std::string bound =
      listener_->verbs != nullptr ? text("{}/{}", listener_->verbs->device->name, listener_->port_num) : "";
  if (bound != port.name())
    throw TestStopped({.kind = Fault::Kind::other_port, .address = address.address, .port = bound});
  require(manager.listen, listener_.get(), 8);
}

Owned<rdma_cm_id> CmLoopback::own(rdma_cm_id* id) const {
  return {id, [manager = manager_](rdma_cm_id* made) { manager->destroy_id(made); }};
}

Owned<rdma_cm_id> CmLoopback::make_id() const {
  rdma_cm_id* id = nullptr;
  require(manager_->create_id, channel_.get(), &id, nullptr, RDMA_PS_TCP);
  return own(id);
}

CmLoopback::Event CmLoopback::next_event(rdma_cm_event_type awaited, Instant deadline) const {
  rdma_cm_event* raw = nullptr;
  for (bool is_late = now() > deadline; manager_->get_event(channel_.get(), &raw) != 0; is_late = now() > deadline) {
    if (errno != EAGAIN && errno != EINTR) throw TestStopped(manager_->get_event.name(), errno);
    if (is_late) throw TestStopped({.kind = Fault::Kind::no_event, .awaited = manager_->event_text(awaited)});
    pollfd channel{channel_->fd, POLLIN, 0};
    ::poll(&channel, 1, static_cast<int>(std::max(deadline - now(), Duration(1)).count()));
  }
  const rdma_conn_param& request = raw->param.conn;
  const Event event{raw->event, raw->status, raw->id,
                    raw->event == RDMA_CM_EVENT_CONNECT_REQUEST && request.private_data_len >= nonce_.size() &&
                        std::memcmp(request.private_data, nonce_.data(), nonce_.size()) == 0};
  manager_->acknowledge(raw);
  return event;
}

Owned<rdma_cm_id> CmLoopback::await(rdma_cm_event_type awaited) const {
  const Instant deadline = now() + longest_wait;
  for (;;) {
    const Event event = next_event(awaited, deadline);
    if (event.type == RDMA_CM_EVENT_CONNECT_REQUEST) {
      Owned<rdma_cm_id> request = own(event.id);
      if (event.has_nonce && awaited == event.type) return request;
      manager_->reject(request.get(), nullptr, 0);
      if (now() > deadline) throw TestStopped({.kind = Fault::Kind::listener_busy});
    } else if (event.type == awaited) {
      return nullptr;
    } else if (event.type != RDMA_CM_EVENT_TIMEWAIT_EXIT) {
      throw TestStopped({.kind = Fault::Kind::wrong_event,
                         .status = event.status,
                         .awaited = manager_->event_text(awaited),
                         .event = manager_->event_text(event.type)});
    }
  }
}

std::chrono::nanoseconds CmLoopback::run() {
  const Owned<rdma_cm_id> client = make_id();
  require(manager_->resolve_address, client.get(), reinterpret_cast<sockaddr*>(&source_), listening_address(),
          resolution_milliseconds);
  await(RDMA_CM_EVENT_ADDR_RESOLVED);
  require(manager_->resolve_route, client.get(), resolution_milliseconds);
  await(RDMA_CM_EVENT_ROUTE_RESOLVED);

  Connection calling(*verbs_, *manager_, client.get());
  rdma_conn_param request = connection_parameters();
  request.private_data = nonce_.data();
  request.private_data_len = static_cast<std::uint8_t>(nonce_.size());
  require(manager_->connect, client.get(), &request);

  const Owned<rdma_cm_id> server = await(RDMA_CM_EVENT_CONNECT_REQUEST);
  Connection answering(*verbs_, *manager_, server.get());
  rdma_conn_param answer = connection_parameters();
  require(manager_->accept, server.get(), &answer);
  await(RDMA_CM_EVENT_ESTABLISHED);
  await(RDMA_CM_EVENT_ESTABLISHED);
  // No sooner: when a listener goes, irdma resets its connections that are not yet accepted.
  listener_.reset();

  // iWARP needs the client to send first.
  const auto round_trip = exchange(calling.endpoint(), answering.endpoint());

  require(manager_->disconnect, client.get());
  await(RDMA_CM_EVENT_DISCONNECTED);
  manager_->disconnect(server.get());  // iWARP has closed both ends by now
  await(RDMA_CM_EVENT_DISCONNECTED);
  return round_trip;
}

}  // namespace accelvitals::rdma
