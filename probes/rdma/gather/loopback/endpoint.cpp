#include "rdma/gather/loopback/endpoint.hpp"

#include <random>
#include <thread>

namespace accelvitals::rdma {
namespace {

using namespace std::chrono_literals;

/// An adapter answers in microseconds. After this, the wait stops spinning.
constexpr Duration spinning_time = 2ms;

}  // namespace

void fill_randomly(std::span<std::byte> bytes) {
  std::random_device entropy;
  std::seed_seq seed{entropy(), entropy(), entropy(), entropy()};
  std::mt19937 generator(seed);
  for (std::byte& each : bytes) each = static_cast<std::byte>(generator());
}

Endpoint::Endpoint(const Verbs& verbs, ibv_pd* domain)
    : verbs_(&verbs),
      memory_(2 * message_bytes),
      region_(verbs.make_region(domain, memory_.data(), memory_.size())),
      completions_(verbs.make_completion_queue(domain->context)) {
  fill_randomly(outgoing());
}

ibv_qp_init_attr Endpoint::queue_pair_attributes() const {
  ibv_qp_init_attr attributes{};
  attributes.send_cq = attributes.recv_cq = completions_.get();
  attributes.cap = {.max_send_wr = 1, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1, .max_inline_data = 0};
  attributes.qp_type = IBV_QPT_RC;
  attributes.sq_sig_all = 1;
  return attributes;
}

ibv_sge Endpoint::entry_for(std::span<std::byte> buffer) const {
  return {reinterpret_cast<std::uintptr_t>(buffer.data()), static_cast<std::uint32_t>(buffer.size()), region_->lkey};
}

void Endpoint::attach(ibv_qp* queue_pair) {
  queue_pair_ = queue_pair;
  ibv_sge entry = entry_for(incoming());
  ibv_recv_wr request{.wr_id = 0, .next = nullptr, .sg_list = &entry, .num_sge = 1};
  ibv_recv_wr* refused = nullptr;
  const int error =
      verbs_->library.step("ibv_post_recv", [&] { return ibv_post_recv(queue_pair_, &request, &refused); });
  if (error != 0) throw TestStopped("ibv_post_recv", error);
}

void Endpoint::await_completion(bool is_receive) const {
  const Instant began = now();
  ibv_wc completion{};
  for (;;) {
    // The clock is read first, so that a process that was held up looks once more.
    const Duration waited = now() - began;
    const int count = ibv_poll_cq(completions_.get(), 1, &completion);
    if (count > 0) break;
    if (count < 0) throw TestStopped("ibv_poll_cq", EIO);
    if (waited > longest_wait) throw TestStopped({.kind = Fault::Kind::no_completion, .is_receive = is_receive});
    if (waited > spinning_time) std::this_thread::sleep_for(1ms);
  }
  if (completion.status != IBV_WC_SUCCESS) {
    throw TestStopped({.kind = Fault::Kind::completion_error,
                       .is_receive = is_receive,
                       .status = static_cast<int>(completion.status),
                       .status_name = verbs_->status_text.unannounced()(completion.status),
                       .vendor_error = completion.vendor_err});
  }
  if (is_receive && completion.byte_len != message_bytes)
    throw TestStopped({.kind = Fault::Kind::short_message, .bytes = completion.byte_len});
}

void Endpoint::send_to(Endpoint& receiver) {
  ibv_sge entry = entry_for(outgoing());
  ibv_send_wr request{};
  request.sg_list = &entry;
  request.num_sge = 1;
  request.opcode = IBV_WR_SEND;
  ibv_send_wr* refused = nullptr;
  if (const int error = ibv_post_send(queue_pair_, &request, &refused); error != 0)
    throw TestStopped("ibv_post_send", error);
  await_completion(false);
  receiver.await_completion(true);
}

std::chrono::nanoseconds exchange(Endpoint& first, Endpoint& second) {
  const auto elapsed = first.verbs_->library.step("ibv_post_send", [&] {
    const auto began = std::chrono::steady_clock::now();
    first.send_to(second);
    second.send_to(first);
    return std::chrono::steady_clock::now() - began;
  });
  for (const auto& [sender, receiver] : {std::pair{&first, &second}, std::pair{&second, &first}}) {
    const auto sent = sender->outgoing();
    const auto differs = std::ranges::mismatch(sent, receiver->incoming()).in1;
    if (differs != sent.end())
      throw TestStopped({.kind = Fault::Kind::changed_byte, .bytes = static_cast<std::size_t>(differs - sent.begin())});
  }
  return elapsed;
}

}  // namespace accelvitals::rdma
