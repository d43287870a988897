// What ends a fault, short of a reboot.
#pragma once

#include "kernel_log/judge/adapters.hpp"

namespace accelvitals::kernel_log {

/// Applies a line that may tell of a recovery, logged no later than `settled`.
void note_recovery(Ledger& ledger, const Event& event, Instant settled);
/// Ends the faults of the devices that other probes have since shown to work.
void note_passes(Ledger& ledger, const std::vector<Outcome>& outcomes);
/// Ends the faults of virtual functions that no longer exist.
void note_removals(Ledger& ledger, const AdapterUses& uses);
/// nvidia_peermem is loaded, which ends its refusals.
void note_peermem(Ledger& ledger);
/// A job is running on this GPU. One that began before an Xid may be its victim, and says nothing about it.
void note_job(Ledger& ledger, const std::string& gpu, std::optional<Duration> began_after_boot);

}  // namespace accelvitals::kernel_log
