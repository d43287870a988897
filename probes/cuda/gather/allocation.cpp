#include "cuda/gather/allocation.hpp"

namespace accelvitals::cuda {

using namespace nvidia;

Allocation::Allocation(const CudaContext& context, std::size_t wanted) : context_(&context) {
  constexpr std::size_t largest_extent = std::size_t{4} << 30U;
  constexpr std::size_t smallest_extent = 64 << 10;
  const Cuda& cuda = context.cuda();
  for (std::size_t size = std::min(wanted, largest_extent); size >= smallest_extent; size = std::min(size, wanted)) {
    Extent extent{0, size / sizeof(Cell), bytes_ / sizeof(Cell)};
    const cu::Result code = cuda.allocate.attempt(&extent.address, extent.bytes());
    if (code == cu::out_of_memory) {  // it may be there in smaller pieces
      size /= 2;
      continue;
    }
    if (code != 0) throw CudaError({cuda.allocate.name(), code});
    extents_.push_back(extent);
    bytes_ += extent.bytes();
    wanted -= size;
  }
  if (extents_.empty()) throw CudaError({cuda.allocate.name(), cu::out_of_memory});
}

// NOLINTNEXTLINE(bugprone-exception-escape): an export throws only if it is absent
Allocation::~Allocation() {
  const Cuda& cuda = context_->cuda();
  static_cast<void>(cuda.set_context.attempt(context_->handle()));
  for (const auto& extent : extents_) static_cast<void>(cuda.free.attempt(extent.address));
}

}  // namespace accelvitals::cuda
