// The daemon's own runs, verdict and state files, on a true node and a disk that can fail.
#pragma once

#include "daemon/scheduling/probe_run.hpp"
#include "daemon/state/state_file.hpp"
#include "tests/unit/verdict/true_node.hpp"

namespace accelvitals::simulation {

class SimulatedDaemon : public Runner {
 public:
  explicit SimulatedDaemon(const TrueNode& node);

  void submit(Job job) override { jobs_.push_back(std::move(job)); }
  [[nodiscard]] Moment moment() const override { return node_->moment(); }
  [[nodiscard]] std::optional<Duration> uptime() const override { return node_->at - node_->booted; }
  [[nodiscard]] std::string memory_shortage() const override { return ""; }

  /// Starts each probe that may run and does not yet, from this place in the list on.
  void start_runs(std::size_t first);
  void finish_runs();
  /// The workers report their findings, and the daemon dies before any run has ended.
  void begin_reporting();
  /// Goes on from the disk, with no last write.
  void restart(bool is_file_damaged);
  /// Saves as the daemon does: only when the verdict says that it must.
  void publish();
  void start_from(SavedVerdict saved);

  Verdict verdict;
  bool is_disk_full = false;

 private:
  void start(const ProbePlan& plan);
  [[nodiscard]] NodeBoot node_boot() const;

  const TrueNode* node_;
  Judges judges_;
  std::deque<Job> jobs_;
  std::optional<std::uint64_t> saved_revision_;
  SavedState file_;
  SavedState spare_;
};

}  // namespace accelvitals::simulation
