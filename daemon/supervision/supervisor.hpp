#pragma once

#include <list>

#include "daemon/installation.hpp"
#include "daemon/machine.hpp"
#include "daemon/supervision/runner.hpp"
#include "daemon/supervision/stuck_worker.hpp"
#include "daemon/supervision/worker_environment.hpp"

namespace accelvitals {

/// Starts workers and reaps them. While one is stuck in a driver call that jobs need, no other starts in its lane. One
/// that is stuck anywhere else keeps only its own work from starting again.
class Supervisor : public Runner {
 public:
  /// With a root, the caller's environment is not the node's.
  Supervisor(EventLoop& loop, Installation installation, const std::optional<std::string>& root);

  void submit(Job job) override;
  [[nodiscard]] Moment moment() const override { return Moment::now(); }
  [[nodiscard]] std::optional<Duration> uptime() const override { return uptime_of(root_); }
  [[nodiscard]] std::string memory_shortage() const override { return memory_shortage_of(root_); }

  /// Workers that start from now on lack the variables that the plugins name.
  void withhold_variables(const DeclaredInterests& interests) { environment_.withhold(interests); }
  /// Keeps the lanes of another process's stuck workers closed until those are gone.
  void inherit(std::vector<StuckWorker> workers);
  /// Drops waiting and later jobs, ends running ones, and returns once they are gone or known to be stuck.
  void shut_down();

  /// What each running job is doing, in words.
  [[nodiscard]] Strings activities() const;
  /// How far each long run says that it has come.
  [[nodiscard]] Strings announcements() const;
  [[nodiscard]] std::vector<StuckWorker> stuck() const;
  /// No job waits, and every worker is gone or stuck.
  [[nodiscard]] bool is_idle() const;

  [[nodiscard]] EventLoop& loop() const { return *loop_; }
  [[nodiscard]] const Installation& installation() const { return installation_; }
  [[nodiscard]] const std::string& root() const { return root_; }
  [[nodiscard]] const std::string& library_path() const { return environment_.library_path; }

  std::function<void()> on_stuck;

  /// Called when a stuck worker has let go, with its driver ("" for none) and probe.
  std::function<void(const std::string& driver, const std::string& probe)> on_release;

 private:
  struct Started {
    Job job;
    std::unique_ptr<Worker> worker;
    std::optional<StuckWorker> remains{};
  };

  void reap();
  void note_stuck();
  void forget_the_gone();
  void dispatch_soon();
  void dispatch();
  void start(Job job);

  EventLoop* loop_;
  Installation installation_;
  std::string root_;
  WorkerEnvironment environment_;
  std::list<Job> waiting_;
  std::list<Started> started_;
  std::vector<StuckWorker> inherited_;
  bool is_shut_down_ = false;
  EventLoop::Handle inherited_timer_;
  EventLoop::Handle child_signal_;
  EventLoop::Handle dispatch_timer_;
};

}  // namespace accelvitals
