#pragma once

#include "model/json.hpp"
#include "model/rdma/network.hpp"

namespace accelvitals::rdma {

ACCELVITALS_JSON(Route, interface, prefix, is_default, has_gateway, metric, lower)

}  // namespace accelvitals::rdma
