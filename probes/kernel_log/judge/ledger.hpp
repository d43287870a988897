// Brings the ledger up to date with a reading of the log.
#pragma once

#include "kernel_log/facts.hpp"
#include "node/stages/judgement.hpp"

namespace accelvitals::kernel_log {

/// A fault or an Xid that one new line tells of.
struct Sighting {
  Entry entry;
  const Line* line = nullptr;  ///< In the facts.
};

/// Takes in the lines from the ledger's cursor on; a second call with the same facts changes nothing.
/// True if this is the first reading of the boot and it holds an old Xid, whose verdict depends on the running jobs.
bool update(Ledger& ledger, const Facts& facts, const Options& options, const std::string& boot_id,
            std::vector<Sighting>* sightings = nullptr);

/// Adds a fault. When full, the ledger forgets its oldest entry of the least weight.
void record(Ledger& ledger, Entry fault);
/// Printable, and of about Ledger::line_limit bytes at most, even in JSON.
std::string shortened_for_ledger(std::string_view message);

}  // namespace accelvitals::kernel_log
