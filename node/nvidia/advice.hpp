// Findings and fixes that more than one of the probes which call into the driver can arrive at.
#pragma once

#include "knowledge/gpu_reset.hpp"
#include "node/nvidia/driver_library.hpp"
#include "node/view/layout.hpp"

namespace accelvitals::nvidia {

/// `driver_mismatch`, where `error` says which call refused the kernel module.
Finding versions_differ(Key key, std::string_view error, const DriverLibrary& library,
                        const std::optional<Version>& module);
/// `mig_no_instances`, for the key's GPU or for all.
Finding no_mig_instances(Key key, JobPlace jobs);

std::string fix_for_fabric(bool has_nvswitch);

}  // namespace accelvitals::nvidia
