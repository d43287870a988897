#pragma once

#include "cuda/gather/pattern.hpp"

namespace accelvitals::cuda {

/// About as much device memory as is wanted, in extents that are numbered as one run of cells.
class Allocation {
 public:
  /// Throws CudaError if it gets none.
  Allocation(const nvidia::CudaContext& context, std::size_t wanted);
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation();

  [[nodiscard]] const std::vector<Extent>& extents() const { return extents_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  const nvidia::CudaContext* context_;
  std::vector<Extent> extents_;
  std::size_t bytes_ = 0;
};

}  // namespace accelvitals::cuda
