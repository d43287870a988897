#pragma once

#include "accelvitals/probe.hpp"
#include "rdma/part.hpp"
#include "support/rdma/adapter.hpp"

namespace accelvitals::rdma {

/// Opens one device through the node's libraries, and runs both loopbacks on each of the part's ports.
void test_device(const Run& run, const Part& part);

/// What the loopbacks say of a port whose device cannot be used.
Findings not_looped_back(const Port& port);

}  // namespace accelvitals::rdma
