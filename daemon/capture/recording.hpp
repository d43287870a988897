// The two ends of a capture: one runner writes down what the workers gave, and the other gives it again.
#pragma once

#include "daemon/capture/capture.hpp"
#include "daemon/scheduling/discovery.hpp"
#include "daemon/supervision/supervisor.hpp"

namespace accelvitals {

/// Gives each job of one `check` its name in the capture.
class WorkerNames {
 public:
  WorkerId of(const Job& job);

 private:
  std::map<std::string, int> runs_;
  bool is_under_load_ = false;
};

/// Runs jobs on the node, and adds their results to a capture.
class Recorder : public Runner {
 public:
  Recorder(Runner& node, Capture& capture) : node_(&node), capture_(&capture) {}

  void submit(Job job) override;
  [[nodiscard]] Moment moment() const override { return node_->moment(); }
  [[nodiscard]] std::optional<Duration> uptime() const override { return capture_->uptime = node_->uptime(); }
  [[nodiscard]] std::string memory_shortage() const override;

 private:
  Runner* node_;
  Capture* capture_;
  WorkerNames names_;
};

/// Answers jobs from a capture. A built-in plugin judges the recorded facts anew, in a worker; all else is given as
/// it was recorded. Its clock stands at the capture's start.
class Replayer : public Runner {
 public:
  Replayer(Supervisor& supervisor, const std::vector<Plugin>& plugins, const Capture& capture)
      : supervisor_(&supervisor), plugins_(&plugins), capture_(&capture) {}

  void submit(Job job) override;
  [[nodiscard]] Moment moment() const override { return capture_->moment; }
  [[nodiscard]] std::optional<Duration> uptime() const override { return capture_->uptime; }
  [[nodiscard]] std::string memory_shortage() const override { return capture_->memory_shortage; }

 private:
  [[nodiscard]] WorkerResult recorded(const WorkerId& id) const;

  Supervisor* supervisor_;
  const std::vector<Plugin>* plugins_;
  const Capture* capture_;
  WorkerNames names_;
  std::vector<EventLoop::Handle> answers_;
};

}  // namespace accelvitals
