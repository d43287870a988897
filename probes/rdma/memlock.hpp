// The limit on locked memory, against which every registration is charged.
#pragma once

#include "accelvitals/probe.hpp"
#include "base/node_files.hpp"

namespace accelvitals::rdma {

/// This process's limit in bytes; nothing if it has none or is exempt.
std::optional<std::uint64_t> own_memlock_limit();

/// This process's limit, and that of each running service from which jobs inherit theirs.
Findings judge_memlock(const Run& run, const NodeFiles& files);

/// For a call that ran into this process's limit.
Finding memlock_exceeded(const Run& run, std::uint64_t limit, const std::string& failure);

}  // namespace accelvitals::rdma
