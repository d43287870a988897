#pragma once

#include "report/report.hpp"

namespace accelvitals {

/// Whether hardware or a wrong result fails the node. Drains and taints for that have a cap of their own, so what a
/// software rollout can cause on every node must not count.
bool fails_for_hardware(const Report& report);

}  // namespace accelvitals
