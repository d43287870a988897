#pragma once

#include "cuda/facts.hpp"
#include "support/numa.hpp"
#include "support/nvidia/driver_session.hpp"

namespace accelvitals::cuda {

/// Times and verifies copies to, from, within and between GPUs, one copy at a time, since GPUs share buses.
/// The caller has claimed the targets, and they are CUDA's ordinals in this order.
std::vector<CopyTest> test_transfers(nvidia::DriverSession& session, const std::vector<nvidia::GpuTarget>& targets,
                                     const NumaNodes& numa_nodes, Instant deadline);

}  // namespace accelvitals::cuda
