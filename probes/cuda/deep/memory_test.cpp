#include "cuda/deep/memory_test.hpp"

#include "base/format.hpp"
#include "cuda/deep/pattern.hpp"
#include "cuda/kernel_check.hpp"
#include "cuda/reasons.hpp"

namespace accelvitals::cuda {
namespace {

using namespace nvidia;

constexpr std::size_t mebibyte = 1 << 20;
constexpr std::size_t largest_extent = 4096 * mebibyte;
constexpr std::size_t smallest_extent = 64 << 10;
constexpr int most_rounds = 4;

/// Nearly all of the free memory, in extents that are numbered as one run of cells.
class TestMemory {
 public:
  explicit TestMemory(const CudaContext& context) : cuda_(&context.cuda()) {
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
      if (code != 0) throw CudaError(cuda_->allocate.name(), code);
      extents_.push_back(extent);
      bytes_ += extent.bytes();
      wanted -= size;
    }
    if (extents_.empty()) throw CudaError(cuda_->allocate.name(), cu::out_of_memory);
  }
  TestMemory(const TestMemory&) = delete;
  TestMemory& operator=(const TestMemory&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): an export throws only if it is absent
  ~TestMemory() {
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
double seconds_for_pass(const PatternKernels& kernels, const TestMemory& memory, Pattern pattern) {
  return kernels.seconds_for([&] {
    for (const auto& extent : memory.extents()) kernels.queue_write(extent, pattern);
    for (const auto& extent : memory.extents()) kernels.queue_verify(extent, pattern);
  });
}

}  // namespace

Finding out_of_time(Key key) {
  return found(reasons::budget_spent, std::move(key), "The time budget ran out before this test had finished.",
               "Give it longer, as in `accelvitals check --deep --budget 2m`.");
}

Finding test_memory(const CudaContext& context, const Key& key, Instant deadline) {
  if (now() >= deadline) return out_of_time(key);
  const PatternKernels kernels(context);
  const TestMemory memory(context);
  std::size_t passes = 0;
  double fastest = 0;
  Pattern pattern;
  for (; passes < 2 * most_rounds && now() < deadline; ++passes) {
    pattern = passes % 2 == 0 ? Pattern::fresh() : pattern.inverse();
    // The best pass counts, so the first serves as the warm-up.
    fastest = std::max(fastest, 2 * static_cast<double>(memory.bytes()) / seconds_for_pass(kernels, memory, pattern));
    if (const Damage damage = kernels.take_damage(); damage.cells != 0) {
      return found(reasons::wrong_result, key,
                   text("The memory of GPU {} does not keep what is written: {}.", key.device, damage.describe()),
                   fix_for_wrong_data);
    }
  }
  if (passes < 2) return out_of_time(key);
  return passed(key, text("{} MiB kept {} patterns, at {}.", memory.bytes() / mebibyte, passes, speed_text(fastest)))
      .with("bytes_per_second", text("{:.0f}", fastest));
}

}  // namespace accelvitals::cuda
