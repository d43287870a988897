#pragma once

#include "daemon/protocol/interests.hpp"

namespace accelvitals {

/// The caller's environment, without what would let the caller choose a worker's code or mislead it about the node.
struct WorkerEnvironment {
  Strings variables;         ///< What the worker process starts with.
  std::string library_path;  ///< Its LD_LIBRARY_PATH: only folders that no other user can write.
  Strings of_jobs;           ///< What probes are told that jobs have. Empty under --root.
  bool under_root = false;

  static WorkerEnvironment from(const Strings& callers, bool under_root);
  /// Drops the variables that plugins have declared as unsafe, or as about this machine.
  void withhold(const DeclaredInterests& interests);
};

}  // namespace accelvitals
