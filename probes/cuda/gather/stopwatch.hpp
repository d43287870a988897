#pragma once

#include "node/nvidia/cuda_context.hpp"

namespace accelvitals::cuda {

/// A GPU's own time for the work that is queued in a stream between start() and stop(). Its context must be current,
/// except for has_stopped(). Members throw CudaError.
class Stopwatch {
 public:
  explicit Stopwatch(const nvidia::Cuda& cuda, nvidia::cu::Handle stream = nullptr) : cuda_(&cuda), stream_(stream) {
    cuda.create_event(&start_, 0);
    cuda.create_event(&end_, 0);
  }

  void start() const { cuda_->record_event(start_, stream_); }
  void stop() const { cuda_->record_event(end_, stream_); }
  /// Also true after an error, which seconds() then throws.
  [[nodiscard]] bool has_stopped() const { return cuda_->query_event.attempt(end_) != nvidia::cu::not_ready; }
  /// Waits for all work.
  [[nodiscard]] double seconds() const {
    float milliseconds = 0;
    cuda_->synchronize();
    cuda_->elapsed_milliseconds(&milliseconds, start_, end_);
    return std::max(static_cast<double>(milliseconds) / 1000, 1e-9);
  }

  template <class Queue>
  double seconds_for(Queue queue) const {
    start();
    queue();
    stop();
    return seconds();
  }

 private:
  const nvidia::Cuda* cuda_;
  nvidia::cu::Handle stream_;
  nvidia::cu::Handle start_ = nullptr;
  nvidia::cu::Handle end_ = nullptr;
};

}  // namespace accelvitals::cuda
