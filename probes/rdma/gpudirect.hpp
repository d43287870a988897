#pragma once

#include "accelvitals/probe.hpp"
#include "rdma/part.hpp"

namespace accelvitals::rdma {

/// Finds which mechanism lets each device reach GPU memory, then registers a buffer of one idle GPU with each.
void test_gpudirect(const Run& run, const Part& part);

}  // namespace accelvitals::rdma
