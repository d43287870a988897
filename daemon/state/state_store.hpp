#pragma once

#include <functional>

#include "daemon/state/state_file.hpp"

namespace accelvitals {

/// $STATE_DIRECTORY, else /var/lib/accelvitals for root, else a folder in the user's home.
std::string default_state_folder();

/// For `check`: what the daemon saved, or nothing if that cannot be read.
SavedState peek_state(const std::string& folder, const std::string& boot);

/// The daemon's state folder. No trouble with it stops the daemon: each is passed to `warn`, from any thread.
class StateStore {
 public:
  StateStore(const std::string& folder, std::function<void(const std::string&)> warn);
  /// Waits a moment for the last write.
  ~StateStore();

  /// A file that cannot be used is set aside, not overwritten.
  SavedState load(const std::string& boot);
  /// Replaces the file atomically, on a thread of its own, so that a slow disk delays nothing.
  void save(SavedState state);
  [[nodiscard]] bool is_saving_well() const;

 private:
  struct Writer;
  std::shared_ptr<Writer> writer_;
};

}  // namespace accelvitals
