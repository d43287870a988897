#pragma once

#include "inspect/load.hpp"

namespace accelvitals::inspect {

struct Request {
  Strings paths;
  Strings ignored;  ///< Patterns of the paths to leave out of a folder.
  bool shows_tree = false;
  /// A person who asked about one thing has no answer if it cannot be read, while a node is none the worse.
  Status status_when_blind = Status::warn;
};

/// Judges files and folders, by reading them.
Findings inspect_paths(Inspection& inspection, const Request& request);
/// Runs every check of one loaded file.
void check_load(const Load& load);

}  // namespace accelvitals::inspect
