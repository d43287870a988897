// history.jsonl in the state folder. docs/history.md describes it.
#pragma once

#include <string>

#include "daemon/history/stored_event.hpp"
#include "daemon/machine.hpp"

namespace accelvitals {

/// Folded, in the order of arrival; nothing if there is no file. Throws if it cannot be read.
std::optional<StoredEvents> read_history(const std::string& folder);

/// For the one thread that writes, while it holds the folder's lock. It waits for the disk.
class HistoryFile {
 public:
  /// Adds all or none, and throws std::system_error for none. Another machine's file is set aside first.
  void add(const std::string& folder, const MachineId& machine, const StoredEvents& events);

 private:
  void rewrite(const std::string& path, const MachineId& machine);
  void extend(const std::string& path, const StoredEvents& events);

  std::int64_t size_ = -1;  ///< As this left it. A file of another size is torn, or not the same file.
  std::size_t events_ = 0;
};

}  // namespace accelvitals
