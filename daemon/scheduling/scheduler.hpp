#pragma once

#include <random>

#include "daemon/event_loop.hpp"
#include "daemon/scheduling/probe_run.hpp"
#include "daemon/scheduling/wake_gate.hpp"

namespace accelvitals {

/// Runs each probe at its own interval, sooner while it keeps the node unready, on node events and on request, and
/// gives each result to the verdict.
class Scheduler {
 public:
  struct Listener {
    std::function<void()> changed;        ///< The verdict has a new result, or the pause has ended.
    std::function<void()> plugin_loaded;  ///< One that could not describe itself before.
    /// Each result that the verdict is about to take.
    std::function<void(const std::string& probe, const RunResult&)> ran;
  };

  Scheduler(Supervisor& supervisor, Verdict& verdict, Listener listener);

  /// Probes that are new or changed run at once.
  void follow(const std::vector<ProbePlan>& plans);
  /// Stops or starts the runs, after the verdict's pause has changed.
  void follow_pause();

  void wake(std::uint32_t events);
  /// Runs these probes, or all, as soon as they are not running.
  void recheck(const Strings& probes);
  /// A stuck worker has let go.
  void release(const std::string& driver, const std::string& probe);
  /// Whether some recheck that may run now has no result yet.
  [[nodiscard]] bool is_rechecking() const;

 private:
  struct Slot {
    ProbePlan plan;
    WakeGate gate;
    Instant due{};
    EventLoop::Handle timer{};
    bool running = false;
    bool asked = false;      ///< A recheck wants a run that has not begun.
    bool answering = false;  ///< That run has begun.
    std::optional<Instant> unable_since{};
  };
  using SharedSlot = std::shared_ptr<Slot>;

  [[nodiscard]] bool may_run(const Slot& slot) const;
  void arm(const SharedSlot& slot);
  void run(const SharedSlot& slot);
  bool waits_for_upgrade(Slot& slot, const RunResult& result) const;
  void on_result(const SharedSlot& slot, RunResult result);
  void tell_others(const Slot& finished, const ProbeRecord& earlier, bool was_recheck);

  Supervisor* supervisor_;
  Verdict* verdict_;
  Listener listener_;
  std::vector<SharedSlot> slots_;
  EventLoop::Handle pause_timer_;
  std::minstd_rand random_;
};

}  // namespace accelvitals
