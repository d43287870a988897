// Follows each GPU from one run to the next.
#pragma once

#include "gpu/facts.hpp"
#include "node/stages/memory.hpp"

namespace accelvitals::gpu {

/// Takes in this run's readings, before they are judged. What gave an error changes nothing, and a new card in the slot
/// starts afresh.
void advance(GpuHistory& history, const Readings& gpu, const Memory& memory, Instant at);

/// By what is remembered of this card, and what it has now.
Equipment equipment_of(const Readings& gpu, const Memory& memory);
Memo expecting(const std::string& address, const Equipment& equipment);

}  // namespace accelvitals::gpu
