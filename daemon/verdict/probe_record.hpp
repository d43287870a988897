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
};

struct LastResult {
  std::vector<ReportedFinding> findings;
  std::optional<bool> hardware;
  WallTime finished;
  Instant finished_at;
  Duration duration{};
};

/// The part of a record that outlives the daemon.
struct ProbeMemory {
  std::string state;
  /// Failures that stand for as long as their checks may not run.
  std::vector<ReportedFinding> failures;
  std::optional<LastResult> result;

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
};

using Records = std::vector<std::shared_ptr<const ProbeRecord>>;

}  // namespace accelvitals
