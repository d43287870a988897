// The state file's format. docs/architecture.md describes it.
#pragma once

#include "daemon/supervision/stuck_worker.hpp"
#include "daemon/verdict/probe_record.hpp"
#include "report/change.hpp"

namespace accelvitals {

struct SavedState {
  std::string boot{};  ///< Results, processes, the pause and the clock that times them belong to one boot.
  Memories probes{};
  std::vector<StuckWorker> stuck{};
  std::optional<Pause> pause{};
  std::shared_ptr<const History> history = std::make_shared<const History>();
};

/// The file is sound, but this release does not know its format.
struct NewerState : std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::string encode_state(const SavedState& state);
/// Throws on a damaged file. What another boot saved is read as after a reboot.
SavedState decode_state(std::string_view source, const std::string& boot);

}  // namespace accelvitals
