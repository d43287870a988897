#pragma once

#include <functional>

#include "node/stages/judgement.hpp"

namespace accelvitals {

/// What a gatherer works with. It reports nothing itself.
struct Gathering {
  Run run;  ///< For the node's root, steps and parts.
  /// Has the facts so far judged and reported, so that a hang in the next call does not hide them.
  std::function<void()> checkpoint;
  Memory memory{};  ///< For choosing what is worth reading.

  /// A capture must serve later rules and other configs, so it also wants what today's rules would not look at.
  [[nodiscard]] bool wants_everything() const { return run.is_captured(); }
};

}  // namespace accelvitals
