#include "fabric/member/buffer.hpp"

#include <sys/mman.h>

namespace accelvitals::fabric {
namespace {

/// An odd multiplier makes it a permutation, in which neighbours differ in about half of their bits.
std::uint64_t pattern_word(std::uint64_t seed, std::size_t index) { return (seed + index) * 0x9E3779B97F4A7C15; }

/// Whole pages of its own, so that no other data of this process is ever near a remote write.
class HostBuffer final : public Buffer {
 public:
  HostBuffer(const rdma::Verbs& verbs, ibv_pd* domain, std::size_t bytes, unsigned access)
      : memory_(map(bytes)),
        words_(static_cast<std::uint64_t*>(memory_.get()), bytes / sizeof(std::uint64_t)),
        region_(register_region(verbs, domain, memory_.get(), bytes, access)) {}

  [[nodiscard]] std::uint64_t address() const override { return reinterpret_cast<std::uintptr_t>(memory_.get()); }
  [[nodiscard]] const ibv_mr& region() const override { return *region_; }
  void fill(std::uint64_t seed) override { fill_with_pattern(words_, seed); }
  [[nodiscard]] std::optional<std::size_t> find_difference(std::uint64_t seed, std::size_t bytes) const override {
    return find_difference_from_pattern(words_.first(bytes / sizeof(std::uint64_t)), seed);
  }

 private:
  static rdma::Owned<void> map(std::size_t bytes) {
    void* memory = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw rdma::TestStopped("mmap", errno);
    ::madvise(memory, bytes, MADV_HUGEPAGE);
    return {memory, [bytes](void* mapped) { ::munmap(mapped, bytes); }};
  }

  rdma::Owned<void> memory_;
  std::span<std::uint64_t> words_;
  rdma::Owned<ibv_mr> region_;
};

}  // namespace

std::unique_ptr<Buffer> host_buffer(const rdma::Verbs& verbs, ibv_pd* domain, std::size_t bytes, unsigned access) {
  return std::make_unique<HostBuffer>(verbs, domain, bytes, access);
}

rdma::Owned<ibv_mr> register_region(const rdma::Verbs& verbs, ibv_pd* domain, void* memory, std::size_t bytes,
                                    unsigned access) {
  if (!verbs.register_memory_at)
    return rdma::create(verbs.register_memory, verbs.deregister, domain, memory, bytes, access);
  return rdma::create(verbs.register_memory_at, verbs.deregister, domain, memory, bytes,
                      reinterpret_cast<std::uintptr_t>(memory), access | IBV_ACCESS_RELAXED_ORDERING);
}

void fill_with_pattern(std::span<std::uint64_t> words, std::uint64_t seed) {
  for (std::size_t index = 0; index < words.size(); ++index) words[index] = pattern_word(seed, index);
}

std::optional<std::size_t> find_difference_from_pattern(std::span<const std::uint64_t> words, std::uint64_t seed) {
  for (std::size_t index = 0; index < words.size(); ++index) {
    if (words[index] != pattern_word(seed, index)) return index * sizeof(std::uint64_t);
  }
  return std::nullopt;
}

}  // namespace accelvitals::fabric
