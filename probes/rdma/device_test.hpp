#pragma once

#include "accelvitals/probe.hpp"
#include "rdma/part.hpp"

namespace accelvitals::rdma {

/// Opens one device through the node's libraries, and runs both loopbacks on each of the part's ports.
void test_device(const Run& run, const Part& part);

}  // namespace accelvitals::rdma
