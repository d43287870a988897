#pragma once

#include "cuda/facts.hpp"
#include "node/nvidia/driver_session.hpp"

namespace accelvitals::cuda {

/// Calls `step`, and gives what the driver's libraries ended it with, if they did.
template <class Step>
std::optional<Interruption> interruption_of(Step step) {
  try {
    step();
    return std::nullopt;
  } catch (const nvidia::CannotRun& stop) {
    return Interruption{.obstacle = stop.obstacle};
  } catch (const nvidia::CudaError& error) {
    return Interruption{.call = error.failure};
  } catch (const LoadError& error) {
    return Interruption{.load_error = error.what()};
  }
}

}  // namespace accelvitals::cuda
