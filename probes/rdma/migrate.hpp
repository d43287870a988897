#pragma once

#include "rdma/facts.hpp"

namespace accelvitals::rdma {

/// Format 1 was the boot id, and then a line of bridge marks.
State state_of_format_1(std::string_view stored);

}  // namespace accelvitals::rdma
