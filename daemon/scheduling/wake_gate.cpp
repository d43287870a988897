#include "daemon/scheduling/wake_gate.hpp"

namespace accelvitals {
namespace {

using namespace std::chrono_literals;

struct Debounce {
  Duration quiet;     ///< How long no more events must come.
  Duration patience;  ///< How long a stream of them may put the run off.
};

Debounce debounce_of(std::uint32_t event, bool is_active) {
  if (event == AV_EVENT_SOFTWARE) return is_active ? Debounce{400ms, 15s} : Debounce{250ms, 5s};
  if (is_active) return {400ms, 5s};
  return event == AV_EVENT_DEVICE || event == AV_EVENT_LINK ? Debounce{100ms, 500ms} : Debounce{30ms, 200ms};
}

/// A probe that only reads files stays within a second of a fault even in a storm.
TokenBucket bucket_for(bool is_active) { return is_active ? TokenBucket(6, 15s) : TokenBucket(10, 700ms); }

}  // namespace

// No wait is so long that the last result would go stale.
WakeGate::WakeGate(const ProbePlan& plan)
    : is_active_(!plan.driver.empty()),
      longest_wait_((plan.interval + plan.timeout) / 2),
      wakes_(bucket_for(is_active_)) {}

void WakeGate::note(std::uint32_t events, Instant at) {
  for (std::uint32_t event = 1; event <= other_result; event <<= 1U) {
    if ((events & event) != 0) bursts_.try_emplace(event, Burst{at, at}).first->second.last = at;
  }
}

Instant WakeGate::next_run(Instant timer) const {
  if (bursts_.empty()) return timer;
  Instant settled = Instant::max();
  for (const auto& [event, burst] : bursts_) {
    const auto [quiet, patience] = debounce_of(event, is_active_);
    settled = std::min({settled, burst.last + quiet, burst.first + std::min(patience, longest_wait_)});
  }
  // The timer waits too: half way through a package install is no time to look.
  return std::max(settled, std::min(timer, wakes_.next_token()));
}

void WakeGate::note_run(Instant at) {
  if (!std::exchange(bursts_, {}).empty()) wakes_.take(at);
}

}  // namespace accelvitals
