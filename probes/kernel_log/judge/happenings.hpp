// What the log's new lines add to the history.
#pragma once

#include "kernel_log/judge/ledger.hpp"

namespace accelvitals::kernel_log {

/// Oldest first, and one for each line. In a flood, the first line of each sort and process stands for its repeats.
std::vector<HistoryEvent> history_events(const std::vector<Sighting>& sightings, const Facts& facts,
                                         std::string (*sentence_of)(const Entry&));

/// When a line was logged. Nothing if the boot's time is not known, or the stamp lies far in the future.
std::optional<WallTime> wall_time_of(const Entry& entry, const Facts& facts);

}  // namespace accelvitals::kernel_log
