#pragma once

#include "rdma_link/judge/roster.hpp"

namespace accelvitals::rdma_link {

/// The ports that are judged, and those that are gone or lent.
std::vector<DeviceInfo> describe_devices(const Roster& roster);

/// Whether to read a port's GUID, LID and slot in this run. The daemon remembers them in between.
bool needs_identity(const Link& link, Instant at);
void note_identified(const Roster& roster, Instant at);

}  // namespace accelvitals::rdma_link
