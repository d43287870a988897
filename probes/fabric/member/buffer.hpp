#pragma once

#include <span>

#include "rdma/gather/loopback/verbs.hpp"

namespace accelvitals::fabric {

/// Memory that an adapter may use. Members throw TestStopped, and CudaError for a GPU's.
class Buffer {
 public:
  Buffer() = default;
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  virtual ~Buffer() = default;

  [[nodiscard]] virtual std::uint64_t address() const = 0;
  [[nodiscard]] virtual const ibv_mr& region() const = 0;
  virtual void fill(std::uint64_t seed) = 0;
  /// The offset of the first of these bytes that is not the seed's.
  [[nodiscard]] virtual std::optional<std::size_t> find_difference(std::uint64_t seed, std::size_t bytes) const = 0;
};

using BufferMaker = std::function<std::unique_ptr<Buffer>(ibv_pd* domain, std::size_t bytes, unsigned access)>;

std::unique_ptr<Buffer> host_buffer(const rdma::Verbs& verbs, ibv_pd* domain, std::size_t bytes, unsigned access);

/// With relaxed ordering where libibverbs has it. Some processors reach half the rate without.
rdma::Owned<ibv_mr> register_region(const rdma::Verbs& verbs, ibv_pd* domain, void* memory, std::size_t bytes,
                                    unsigned access);

/// No two words are alike, so data in the wrong place shows too.
void fill_with_pattern(std::span<std::uint64_t> words, std::uint64_t seed);
std::optional<std::size_t> find_difference_from_pattern(std::span<const std::uint64_t> words, std::uint64_t seed);

}  // namespace accelvitals::fabric
