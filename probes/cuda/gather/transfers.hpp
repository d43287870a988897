#pragma once

#include "cuda/facts.hpp"
#include "node/machine/numa.hpp"
#include "node/nvidia/driver_session.hpp"
#include "node/stages/gathering.hpp"

namespace accelvitals::cuda {

/// Times and verifies copies to, from, within and between GPUs, one copy at a time, since GPUs share buses.
/// The caller has claimed the targets, and they are CUDA's ordinals in this order.
/// A copy that fails is in `copies` at once. The others come at the end, since their speeds are judged together.
void test_transfers(const Gathering& gathering, nvidia::DriverSession& session,
                    const std::vector<nvidia::GpuTarget>& targets, const NumaNodes& numa_nodes, Instant deadline,
                    std::vector<CopyTest>& copies);

}  // namespace accelvitals::cuda
