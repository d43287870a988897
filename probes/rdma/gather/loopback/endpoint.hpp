#pragma once

#include <span>

#include "rdma/gather/loopback/verbs.hpp"

namespace accelvitals::rdma {

/// The buffers and completion queue of one end of a connection. Its queue pair must be destroyed before it.
/// Every member throws TestStopped.
class Endpoint {
 public:
  Endpoint(const Verbs& verbs, ibv_pd* domain);

  /// For a reliable queue pair on this endpoint's completion queue.
  [[nodiscard]] ibv_qp_init_attr queue_pair_attributes() const;
  /// Takes the queue pair and posts its receive. That comes before any send, so that no RNR counter rises.
  void attach(ibv_qp* queue_pair);

  /// Sends fresh random bytes from `first` to `second`, then others back, and compares both. Returns the time for that.
  friend std::chrono::nanoseconds exchange(Endpoint& first, Endpoint& second);

 private:
  [[nodiscard]] std::span<std::byte> outgoing() { return std::span(memory_).first(message_bytes); }
  [[nodiscard]] std::span<std::byte> incoming() { return std::span(memory_).last(message_bytes); }
  [[nodiscard]] ibv_sge entry_for(std::span<std::byte> buffer) const;
  void send_to(Endpoint& receiver);
  void await_completion(bool is_receive) const;

  const Verbs* verbs_;
  std::vector<std::byte> memory_;
  Owned<ibv_mr> region_;
  Owned<ibv_cq> completions_;
  ibv_qp* queue_pair_ = nullptr;
};

void fill_randomly(std::span<std::byte> bytes);

}  // namespace accelvitals::rdma
