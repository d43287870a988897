#include "cuda/gather/memory_test.hpp"

#include "cuda/gather/pattern.hpp"

namespace accelvitals::cuda {
namespace {

using namespace nvidia;

constexpr std::size_t mebibyte = 1 << 20;
constexpr std::size_t largest_extent = 4096 * mebibyte;
constexpr std::size_t smallest_extent = 64 << 10;
constexpr int most_rounds = 4;

/// Nearly all of the free memory, in extents that are numbered as one run of cells.
class Allocation {
 public:
  explicit Allocation(const CudaContext& context) : cuda_(&context.cuda()) {
    int shares_host_memory = 0;
    cuda_->attribute(&shares_host_memory, cu::attribute_integrated, context.device());
    const std::size_t free = context.free_bytes();
    std::size_t wanted = shares_host_memory != 0 ? free / 4 : free - free / 16;
    for (std::size_t size = std::min(wanted, largest_extent); size >= smallest_extent; size = std::min(size, wanted)) {
      Extent extent{0, size / sizeof(Cell), bytes_ / sizeof(Cell)};
      const cu::Result code = cuda_->allocate.attempt(&extent.address, extent.bytes());
      if (code == cu::out_of_memory) {  // it may be there in smaller pieces
        size /= 2;
        continue;
      }
      if (code != 0) throw CudaError({cuda_->allocate.name(), code});
      extents_.push_back(extent);
      bytes_ += extent.bytes();
      wanted -= size;
    }
    if (extents_.empty()) throw CudaError({cuda_->allocate.name(), cu::out_of_memory});
  }
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): an export throws only if it is absent
  ~Allocation() {
    for (const auto& extent : extents_) static_cast<void>(cuda_->free.attempt(extent.address));
  }

  [[nodiscard]] const std::vector<Extent>& extents() const { return extents_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  const Cuda* cuda_;
  std::vector<Extent> extents_;
  std::size_t bytes_ = 0;
};

/// All is written before any is read, so that no cache and no second address for one cell goes unnoticed.
double seconds_for_pass(const PatternKernels& kernels, const Allocation& memory, Pattern pattern) {
  return kernels.seconds_for([&] {
    for (const auto& extent : memory.extents()) kernels.queue_write(extent, pattern);
    for (const auto& extent : memory.extents()) kernels.queue_verify(extent, pattern);
  });
}

}  // namespace

MemoryTest test_memory(const CudaContext& context, Instant deadline) {
  MemoryTest test;
  if (now() >= deadline) return test;
  try {
    const PatternKernels kernels(context);
    const Allocation memory(context);
    test.bytes = memory.bytes();
    for (Pattern pattern; test.passes < 2 * most_rounds && now() < deadline; ++test.passes) {
      pattern = test.passes % 2 == 0 ? Pattern::fresh() : pattern.inverse();
      // The best pass counts, so the first serves as the warm-up.
      test.bytes_per_second = std::max(
          test.bytes_per_second, 2 * static_cast<double>(test.bytes) / seconds_for_pass(kernels, memory, pattern));
      test.damage = kernels.take_damage();
      if (test.damage.cells != 0) break;
    }
  } catch (const CudaError& error) {
    test.failure = error.failure;
  }
  return test;
}

}  // namespace accelvitals::cuda
