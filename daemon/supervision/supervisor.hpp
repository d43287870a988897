#pragma once

#include <list>

#include "daemon/installation.hpp"
#include "daemon/supervision/worker.hpp"
#include "daemon/supervision/worker_environment.hpp"

namespace accelvitals {

/// Starts workers and reaps them. While one outlasts its deadline, no other starts in its lane.
class Supervisor {
 public:
  struct Job {
    std::string probe;
    WorkerRequest request;
    Duration timeout{};
    std::function<void(WorkerResult)> done;  ///< Never called from inside submit().

    /// Jobs that would get stuck on the same thing: all of one driver, or else those of one probe.
    [[nodiscard]] std::string lane() const { return request.driver.empty() ? "probe " + probe : request.driver; }
  };

  /// With a root, the caller's environment is not the node's.
  Supervisor(EventLoop& loop, Installation installation, const std::optional<std::string>& root);

  void submit(Job job);
  /// Drops waiting jobs, ends running ones, and returns once they are gone or known to be stuck.
  void shut_down();

  /// What each running job is doing, in words.
  [[nodiscard]] Strings activities() const;
  [[nodiscard]] EventLoop& loop() const { return *loop_; }

  /// Called when a stuck worker has let go, with its driver ("" for none) and probe.
  std::function<void(const std::string& driver, const std::string& probe)> on_release;

 private:
  struct Started {
    Job job;
    std::unique_ptr<Worker> worker;
  };

  void reap();
  void dispatch_soon();
  void dispatch();
  void start(Job job);

  EventLoop* loop_;
  Installation installation_;
  std::string root_;
  WorkerEnvironment environment_;
  std::list<Job> waiting_;
  std::list<Started> started_;
  EventLoop::Handle child_signal_;
  EventLoop::Handle dispatch_timer_;
};

}  // namespace accelvitals
