// What the daemon itself reads of the node under `root`: small files of /proc, /sys and /etc, and no device.
#pragma once

#include "base/time.hpp"

namespace accelvitals {

/// Tells one machine from another that has a copy of its disk. It holds checksums, since both ids are confidential.
struct MachineId {
  std::string firmware;  ///< Of the board's UUID; empty if there is none or it may not be read.
  std::string system;    ///< Of /etc/machine-id.

  static MachineId of(const std::string& root);
  /// Images are cloned with their machine-id, and diskless nodes get a new one at each boot, so the board decides.
  [[nodiscard]] bool is_other_than(const MachineId& other) const;
};

std::string node_name(const std::string& root);
/// Changes when this machine or the node reboots.
std::string boot_of(const std::string& root);
std::optional<Duration> uptime_of(const std::string& root);
/// In words; empty if the node has memory to spare.
std::string memory_shortage_of(const std::string& root);

}  // namespace accelvitals
