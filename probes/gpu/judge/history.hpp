// Follows each GPU from one run to the next.
#pragma once

#include "gpu/facts.hpp"

namespace accelvitals::gpu {

/// After a reboot, it forgets all but what outlives one.
void enter_boot(History& history, const std::string& boot);
/// Takes in this run's readings, before they are judged. What gave an error changes nothing, and a new card in the slot
/// starts afresh.
void advance(GpuHistory& history, const Readings& gpu, Instant at, Duration window);

/// Of a counter, over the last one to two windows.
struct Growth {
  Count count = 0;
  double a_minute = 0;
};

Growth growth_of(Reading LinkErrors::* counter, const Readings& gpu, const GpuHistory& history, Instant at);

}  // namespace accelvitals::gpu
