#pragma once

#include <random>

#include "daemon/event_loop.hpp"
#include "daemon/scheduling/probe_run.hpp"

namespace accelvitals {

/// Runs each probe at its own interval, and keeps its record.
class Scheduler {
 public:
  /// `remembered` holds what an earlier daemon knew. `changed` is called after each result.
  Scheduler(Supervisor& supervisor, const std::vector<ProbePlan>& plans, const Memories& remembered,
            std::function<void()> changed);

  [[nodiscard]] Records records() const;

 private:
  struct Slot {
    ProbePlan plan;
    std::shared_ptr<const ProbeRecord> record;
    EventLoop::Handle timer;
    bool running = false;
  };

  void run(Slot& slot);
  void schedule(Slot& slot, Duration delay);
  void on_result(Slot& slot, RunResult result);

  Supervisor* supervisor_;
  std::function<void()> changed_;
  std::vector<std::unique_ptr<Slot>> slots_;
  std::minstd_rand random_;
};

}  // namespace accelvitals
