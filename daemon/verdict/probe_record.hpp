// What the daemon knows of one probe, and how a new run changes that.
#pragma once

#include <map>
#include <memory>

#include "base/strings.hpp"
#include "report/report.hpp"

namespace accelvitals {

struct RunResult {
  Findings findings;
  std::vector<Metric> metrics;
  std::optional<std::string> state;
  std::optional<bool> hardware;
  Duration duration{};
  bool complete = true;  ///< Every worker reached its end.
  bool main_finished = false;
  bool could_not_begin = false;  ///< Some worker, or its plugin or script, was missing or unusable.
};

struct LastResult {
  std::vector<ReportedFinding> findings;
  std::optional<bool> hardware;
  WallTime finished;
  Instant finished_at;
  Duration duration{};
  Duration extension{};  ///< It is served this much longer than usual, as for a pause.
};

struct Pause {
  Instant end;
  WallTime since;
  WallTime until;

  bool operator==(const Pause&) const = default;
};

/// The part of a record that outlives the daemon.
struct ProbeMemory {
  std::string state;
  /// Failures that stand for as long as their checks may not run.
  std::vector<ReportedFinding> failures;
  std::optional<LastResult> result;
  /// The devices ("" for all) that an operator has cleared, until the probe has been told.
  Strings clears{};

  void note_clear(const std::string& device);
  /// Forgets the result, and the failures that a reboot cures.
  void note_reboot();
};

using Memories = std::map<std::string, ProbeMemory>;

struct ProbeRecord {
  std::string name;
  bool required = true;
  Strings builds_on;
  Duration lifetime{};  ///< How long a result is served.
  ProbeMemory memory;
  std::vector<Metric> metrics;
  RunCounts runs;

  void absorb(RunResult run, Instant at, WallTime wall);
  /// Moves the result's expiry, but never to before the usual one.
  void extend(Duration more);

  /// The earliest of times if there is no result.
  [[nodiscard]] Instant expiry() const;
  [[nodiscard]] bool is_fresh(Instant at) const { return at < expiry(); }
  [[nodiscard]] bool has_problem() const;
  /// Its problems or its versions are other than an earlier run's, so what builds on it should look again.
  [[nodiscard]] bool differs_from(const ProbeRecord& earlier) const;
};

using Records = std::vector<std::shared_ptr<const ProbeRecord>>;

}  // namespace accelvitals
