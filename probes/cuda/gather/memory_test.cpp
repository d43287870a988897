#include "cuda/gather/memory_test.hpp"

#include "cuda/gather/allocation.hpp"
#include "cuda/gather/stopwatch.hpp"

namespace accelvitals::cuda {
namespace {

using namespace nvidia;

constexpr int most_rounds = 4;

/// Nearly all that is free, unless it is the host's memory too.
std::size_t bytes_to_test(const CudaContext& context) {
  const std::size_t free = context.free_bytes();
  return context.attribute(cu::attribute_integrated) != 0 ? free / 4 : free - free / 16;
}

/// All is written before any is read, so that no cache and no second address for one cell goes unnoticed.
void queue_pass(const PatternKernels& kernels, const Allocation& memory, Pattern pattern) {
  for (const auto& extent : memory.extents()) kernels.queue_write(extent, pattern);
  for (const auto& extent : memory.extents()) kernels.queue_verify(extent, pattern);
}

}  // namespace

void test_memory(const CudaContext& context, Instant deadline, const std::function<void(const MemoryTest&)>& report) {
  MemoryTest test;
  if (now() >= deadline) return report(test);
  std::optional<Allocation> memory;
  try {
    const PatternKernels kernels(context);
    const Stopwatch stopwatch(context.cuda());
    test.bytes = memory.emplace(context, bytes_to_test(context)).bytes();
    for (Pattern pattern; test.passes < 2 * most_rounds && now() < deadline; ++test.passes) {
      pattern = test.passes % 2 == 0 ? Pattern::fresh() : pattern.inverse();
      const double seconds = stopwatch.seconds_for([&] { queue_pass(kernels, *memory, pattern); });
      // The best pass counts, so the first serves as the warm-up.
      test.bytes_per_second = std::max(test.bytes_per_second, 2 * static_cast<double>(test.bytes) / seconds);
      test.damage = kernels.take_damage();
      if (test.damage.cells != 0) break;
    }
  } catch (const CudaError& error) {
    test.failure = error.failure;
  }
  report(test);
}

}  // namespace accelvitals::cuda
