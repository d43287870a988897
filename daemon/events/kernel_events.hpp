// The kernel's own announcements. None of these touches a driver.
#pragma once

#include <cstdint>

#include "base/node_files.hpp"
#include "daemon/protocol/interests.hpp"

namespace accelvitals {

// Each gives a descriptor that never blocks, or none where the kernel or a sandbox refuses. Each throws
// std::system_error if no descriptor is left.
Descriptor open_device_events();
Descriptor open_link_events();
/// From its end. None unless the node's /dev/kmsg is the kernel's device.
Descriptor open_kernel_log(const NodeFiles& node);

/// Reads the messages that are waiting, up to a limit. True if one holds any of `words`, or if some were lost.
/// With no words, any message counts.
bool take_messages(int descriptor, const Strings& words);

/// Words that mark a device event as one of a subsystem that the watches name.
Strings uevent_words(const std::vector<DeclaredWatch>& watches);

}  // namespace accelvitals
