// What ends a fault, short of a reboot.
#pragma once

#include <map>

#include "kernel_log/ledger.hpp"

namespace accelvitals::kernel_log {

/// When the other probes' latest passing tests began, by device.
struct Passes {
  using ByDevice = std::map<std::string, Instant>;

  ByDevice kernel;
  ByDevice no_recovery_action;
  ByDevice no_memory_errors;
  ByDevice loopback;
};

/// Applies a line that may tell of a recovery, logged no later than `settled`.
void note_recovery(Ledger& ledger, const Event& event, Instant settled);
/// Ends the faults of the devices that have since been shown to work.
void note_passes(Ledger& ledger, const Passes& passes);
/// `accelvitals clear`, for a PCI address or an RDMA device, or for all if it is empty.
void note_clear(Ledger& ledger, const std::string& device);

}  // namespace accelvitals::kernel_log
