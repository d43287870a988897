// Any PCI device can log an AER error or an IOMMU fault. This tells which of them concern jobs.
#pragma once

#include "kernel_log/facts.hpp"

namespace accelvitals::kernel_log {

/// An event of the bus, once for each GPU and RDMA adapter at its address or below that bridge. Any other event as it
/// is.
std::vector<Event> with_owners(const Event& event, const std::vector<Function>& functions);

}  // namespace accelvitals::kernel_log
