#pragma once

#include <random>

#include "daemon/event_loop.hpp"
#include "daemon/scheduling/probe_run.hpp"
#include "daemon/scheduling/wake_gate.hpp"

namespace accelvitals {

/// Runs each probe at its own interval, on node events and on request, and keeps its record.
class Scheduler {
 public:
  /// `changed` is called when a record or the pause has changed. An earlier daemon's `pause` goes on.
  Scheduler(Supervisor& supervisor, const std::optional<Pause>& pause, std::function<void()> changed);

  /// Probes that are new or changed run at once. New ones start from what `remembered` holds of them.
  void follow(const std::vector<ProbePlan>& plans, const Memories& remembered);
  [[nodiscard]] Records records() const;

  void wake(std::uint32_t events);
  /// Runs these probes, or all, as soon as they are not running.
  void recheck(const Strings& probes);
  /// A stuck worker has let go.
  void release(const std::string& driver, const std::string& probe);
  /// Has these probes, or all, forget a device's faults, or all faults, and rechecks them.
  void clear(const Strings& probes, const std::string& device);
  /// Whether some recheck has no result yet.
  [[nodiscard]] bool is_rechecking() const;

  /// No run starts and no result ages until `resume`, or until the time is up.
  void pause(Duration length);
  void resume();
  [[nodiscard]] const std::optional<Pause>& paused() const { return pause_; }

 private:
  struct Slot {
    ProbePlan plan;
    std::shared_ptr<const ProbeRecord> record;
    WakeGate gate;
    Instant due{};
    EventLoop::Handle timer{};
    bool running = false;
    bool asked = false;      ///< A recheck wants a run that has not begun.
    bool answering = false;  ///< That run has begun.
    std::optional<Instant> unable_since{};
  };
  using SharedSlot = std::shared_ptr<Slot>;

  static void amend(Slot& slot, const std::function<void(ProbeRecord&)>& change);
  void arm(const SharedSlot& slot);
  void run(const SharedSlot& slot);
  static bool waits_for_upgrade(Slot& slot, const RunResult& result);
  void on_result(const SharedSlot& slot, RunResult result, const Strings& cleared);
  void tell_others(const Slot& finished, const ProbeRecord& earlier, bool was_recheck);
  void end_pause();

  Supervisor* supervisor_;
  std::function<void()> changed_;
  std::vector<SharedSlot> slots_;
  std::optional<Pause> pause_;
  EventLoop::Handle pause_timer_;
  std::minstd_rand random_;
};

}  // namespace accelvitals
