// A buffer on a far NUMA node can copy at a third of the speed, so it is put on the device's own.
#pragma once

#include <map>
#include <optional>

#include "base/node_files.hpp"
#include "base/strings.hpp"

namespace accelvitals {

/// By PCI address. Empty on a machine with one node, and without the devices whose node the firmware does not tell.
using NumaNodes = std::map<std::string, unsigned>;

NumaNodes read_numa_nodes(const NodeFiles& files, const Strings& addresses);

/// While it exists, this thread's new memory comes from the device's node. It is only a preference: on a full node, a
/// strict binding would wake the OOM killer.
class NearMemory {
 public:
  NearMemory(const NumaNodes& nodes, const std::string& address);
  NearMemory(const NearMemory&) = delete;
  NearMemory& operator=(const NearMemory&) = delete;
  ~NearMemory();

  /// By a seccomp filter, or by a cpuset without that node.
  [[nodiscard]] bool was_refused() const { return is_set_ == false; }

 private:
  std::optional<bool> is_set_;
};

}  // namespace accelvitals
