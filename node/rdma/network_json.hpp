#pragma once

#include "node/json.hpp"
#include "node/rdma/network.hpp"

namespace accelvitals::rdma {

ACCELVITALS_JSON(Route, interface, prefix, is_default, has_gateway, metric, lower)

}  // namespace accelvitals::rdma
