#pragma once

#include <map>

#include "base/node_files.hpp"
#include "node/rdma/adapter.hpp"

namespace accelvitals::fabric {

using Counters = std::map<std::string, std::uint64_t>;

/// Those of the port's counters that tell of errors, losses and congestion.
Counters read_error_counters(const NodeFiles& files, const rdma::Port& port);
/// "symbol_error +12, link_downed +1"; empty if none has risen.
std::string rises_between(const Counters& earlier, const Counters& later);

/// Watches the ports for a second. For each, a sentence if it is carrying traffic, else nothing.
Strings find_traffic(const NodeFiles& files, const std::vector<rdma::Port>& ports);

}  // namespace accelvitals::fabric
