#pragma once

#include "accelvitals/probe.hpp"

namespace accelvitals::rdma {

/// The main run: PCI, kernel driver, sysfs, uverbs, /dev and libibverbs, in that order. Each device that has no gap so
/// far gets a part.
void survey(const Run& run);

}  // namespace accelvitals::rdma
