// The nodes under /dev/infiniband. They are opened directly, since the libraries overwrite errno and wait 5 s.
#pragma once

#include <cstdint>

#include "accelvitals/probe.hpp"
#include "base/node_files.hpp"

namespace accelvitals::rdma {

struct VerbsNode {
  enum class State : std::uint8_t { no_entry, missing, stale, present };

  State state = State::no_entry;
  std::string path;
  std::string numbers;  ///< "231:192", as the kernel has them.
  FileStatus status{};
  int open_error = 0;

  /// Whether it was given to this process's container or job.
  [[nodiscard]] bool is_reachable() const;
  [[nodiscard]] bool is_openable() const;
};

/// Where this process stands.
struct Vantage {
  bool is_in_pod = false;  ///< Among the jobs, with the devices that it was given; not on the host or looking at it.
  bool reaches_some = false;

  static Vantage of(const NodeFiles& files, bool reaches_some);
};

/// The device's folder in sysfs's infiniband_verbs class; empty if it has none.
std::string verbs_entry_of(const NodeFiles& files, const std::string& device);
VerbsNode read_verbs_node(const Run& run, const NodeFiles& files, const std::string& device);
/// Nothing for a node that jobs can open.
std::optional<Finding> judge_verbs_node(const NodeFiles& files, const std::string& device, const VerbsNode& node,
                                        Vantage vantage);
/// `wrong_namespace` if the kernel has devices, and shows none here.
std::optional<Finding> judge_hidden_devices(const NodeFiles& files);
/// Why the connection manager cannot be opened; nothing if it can. Unlike librdmacm, this never loads rdma_ucm.
std::optional<Finding> judge_cm_node(const Run& run, const NodeFiles& files, const Key& key);

}  // namespace accelvitals::rdma
