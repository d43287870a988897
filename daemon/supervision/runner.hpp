#pragma once

#include "daemon/supervision/worker.hpp"
#include "daemon/verdict/rules.hpp"

namespace accelvitals {

/// One worker's task.
struct Job {
  std::string probe;
  WorkerRequest request;
  Duration timeout{};
  std::function<void(WorkerResult)> done;               ///< Never called from inside submit().
  int attempt = 0;                                      ///< How often this run has tried the same part before.
  std::function<void(const WorkerOutput&)> reported{};  ///< It has more findings, and may run on for long.

  /// A lane holds the jobs that would get stuck on the same thing: all of one driver, or else those of one probe.
  [[nodiscard]] bool is_in_lane_of(const std::string& driver, const std::string& other_probe) const {
    return request.driver == driver && (!driver.empty() || probe == other_probe);
  }
};

/// All that a probe's run learns of the node. A capture records what passes here, and a replay gives it again.
class Runner {
 public:
  Runner() = default;
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  virtual ~Runner() = default;

  virtual void submit(Job job) = 0;
  [[nodiscard]] virtual Moment moment() const = 0;
  [[nodiscard]] virtual std::optional<Duration> uptime() const = 0;
  /// In words; empty if the node has memory to spare.
  [[nodiscard]] virtual std::string memory_shortage() const = 0;
};

}  // namespace accelvitals
