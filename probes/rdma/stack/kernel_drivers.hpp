// The lowest steps of the walk: from a PCI function to an RDMA device, and the modules that make it usable.
#pragma once

#include "model/rdma/selection.hpp"
#include "support/rdma/adapter.hpp"

namespace accelvitals::rdma {

/// A finding for each ConnectX or EFA function that has no RDMA device.
Findings judge_kernel_drivers(const NodeFiles& files, const std::vector<Adapter>& adapters, const Selection& selection,
                              std::size_t expected);

/// Whether the kernel would load ib_uverbs or rdma_ucm when a job first asks for its device.
bool loads_on_first_use(const NodeFiles& files, const std::string& module);
/// The fix for a module that is not loaded.
std::string how_to_load(const NodeFiles& files, const std::string& module);

}  // namespace accelvitals::rdma
