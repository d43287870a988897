#pragma once

#include "daemon/supervision/worker.hpp"

namespace accelvitals {

/// The finding for a worker that did not end well: the driver's fault inside a vendor call, and ours elsewhere.
std::optional<Finding> judge_worker_failure(const WorkerResult& result, const std::string& probe, Duration timeout);

}  // namespace accelvitals
