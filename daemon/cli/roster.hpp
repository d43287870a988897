// Where this node stands in a test of many nodes.
#pragma once

#include "daemon/cli/arguments.hpp"

namespace accelvitals {

struct Roster {
  Strings hosts;
  std::size_t rank = 0;
  std::string name;
  std::string coordinator;
  bool is_under_slurm = false;
  bool is_extra_task = false;  ///< Slurm has started another on this node, which does the work.
};

/// From the flags, else from Slurm's variables. Throws UsageError.
Roster roster_of(const Arguments& arguments, const std::string& host_name);

}  // namespace accelvitals
