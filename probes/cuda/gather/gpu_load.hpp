#pragma once

#include "cuda/gather/allocation.hpp"
#include "cuda/gather/arithmetic.hpp"
#include "cuda/gather/stopwatch.hpp"
#include "cuda/load_facts.hpp"

namespace accelvitals::cuda {

/// One GPU's work under load, in rounds: products of random numbers and then of whole numbers, and beside them
/// passes over a quarter of its memory. On an H100, arithmetic alone is throttled for heat before it reaches the power
/// limit. Members make its context current, and throw CudaError.
class GpuLoad {
 public:
  GpuLoad(nvidia::Cuda& cuda, int ordinal);

  [[nodiscard]] int capability() const { return capability_; }
  [[nodiscard]] const Arithmetic& arithmetic() const { return arithmetic_; }
  /// The least effort for whole numbers, from this one up, with which the arithmetic outlasts the passes over the
  /// memory and hides the gaps between rounds.
  [[nodiscard]] Effort sufficient_effort(Effort effort);

  void queue_round(std::uint64_t seed, Effort effort);
  [[nodiscard]] bool is_round_done() const { return arithmetic_watch_.has_stopped() && memory_watch_.has_stopped(); }

  struct Round {
    std::array<std::vector<ThreadResult>, 2> results;  ///< By Operands.
    Damage damage;
  };
  /// Waits for it.
  Round finish_round();

  [[nodiscard]] const Work& operations() const { return operations_; }
  [[nodiscard]] const Work& bytes() const { return bytes_; }

 private:
  struct Buffers {
    nvidia::cu::Address operands = 0;
    nvidia::cu::Address results = 0;
  };

  [[nodiscard]] std::array<Buffers, 2> allocate_buffers() const;
  void upload(std::uint64_t seed);
  void queue_products(Operands kind, Effort effort) const;
  void queue_passes();

  nvidia::CudaContext context_;
  int capability_;
  Arithmetic arithmetic_;
  unsigned threads_;
  nvidia::cu::Handle kernel_;
  std::array<Buffers, 2> buffers_;
  nvidia::cu::Handle arithmetic_stream_;
  nvidia::cu::Handle memory_stream_;
  PatternKernels patterns_;
  Stopwatch arithmetic_watch_;
  Stopwatch memory_watch_;
  Allocation memory_;
  Pattern pattern_ = Pattern::fresh();
  std::optional<std::uint64_t> uploaded_seed_;
  Effort effort_;
  Work operations_;
  Work bytes_;
};

}  // namespace accelvitals::cuda
