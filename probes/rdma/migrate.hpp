#pragma once

#include "rdma/facts.hpp"

namespace accelvitals::rdma {

/// Reads the state of release 0.1.0: the boot id, then a line such as "0000:18:00.0=0 0000:19:00.0=1".
State migrate(std::string_view stored);

}  // namespace accelvitals::rdma
