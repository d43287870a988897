// Fixes for a node whose driver does not come from the host's packages.
#pragma once

#include "accelvitals/finding.hpp"
#include "node/view/layout.hpp"

namespace accelvitals::nvidia {

/// How to bring up the GPU Operator's driver afresh.
std::string restart_operator_driver();
/// How to get a whole and loaded driver again. Empty where the host's packages bring it.
std::string restore_driver(const NodeLayout& layout);
/// Where the driver's version and flavour are chosen, to follow "in". Empty where the host's packages bring it.
std::string driver_setting(const NodeLayout& layout);
/// Puts `restore_driver` in place of a fix that is meant for packages.
Finding with_platform_fix(Finding finding, const NodeLayout& layout);
/// The skip of a check on a node that has no GPU which we can check.
Finding without_gpu(Key key, const NodeLayout& layout);

}  // namespace accelvitals::nvidia
