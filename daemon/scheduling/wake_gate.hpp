#pragma once

#include <map>

#include "daemon/events/token_bucket.hpp"
#include "daemon/scheduling/plan.hpp"

namespace accelvitals {

/// Decides when events may wake one probe: once they have settled, and no more often than a storm should cost.
class WakeGate {
 public:
  /// Besides the av_event bits: another probe's result has changed.
  static constexpr std::uint32_t other_result = 1U << 16U;

  explicit WakeGate(const ProbePlan& plan);

  void note(std::uint32_t events, Instant at);
  /// When the probe runs next, if its timer alone would run it at `timer`.
  [[nodiscard]] Instant next_run(Instant timer) const;
  /// A run has begun, and sees all that has happened so far.
  void note_run(Instant at);

 private:
  struct Burst {
    Instant first;
    Instant last;
  };

  bool is_active_;
  Duration longest_wait_;
  std::map<std::uint32_t, Burst> bursts_;
  TokenBucket wakes_;
};

}  // namespace accelvitals
