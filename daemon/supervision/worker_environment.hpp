#pragma once

#include "base/strings.hpp"

namespace accelvitals {

struct WorkerEnvironment {
  Strings variables;         ///< What the worker process starts with.
  std::string library_path;  ///< Its LD_LIBRARY_PATH: only folders that no other user can write.
  Strings of_jobs;           ///< What probes are told that jobs have. Empty under --root.

  static WorkerEnvironment from(const Strings& callers, bool under_root);
};

}  // namespace accelvitals
