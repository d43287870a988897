// Reads the kernel's log as /dev/kmsg gives it.
#pragma once

#include <functional>

#include "base/node_files.hpp"
#include "node/machine/kmsg/record.hpp"

namespace accelvitals {

/// Gives `visit` each record of the node's /dev/kmsg from sequence number `cursor` on, oldest first, and never waits.
/// A regular file in its place is read to its end. Memory is constant; a flood is cut off after a million records.
KernelLogReading read_kernel_log(const NodeFiles& files, std::uint64_t cursor,
                                 const std::function<void(const KernelMessage&)>& visit);

}  // namespace accelvitals
