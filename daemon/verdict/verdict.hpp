#pragma once

#include <functional>

#include "daemon/verdict/device_list.hpp"
#include "daemon/verdict/holds.hpp"
#include "daemon/verdict/onset.hpp"

namespace accelvitals {

/// In place of a probe's name, in findings that come from none; and of a device's, in commands.
constexpr const char* whole_node = "node";

struct Pause {
  Instant end;
  WallTime since;
  WallTime until;

  bool operator==(const Pause&) const = default;
};

/// The part of a verdict that outlives the daemon.
struct SavedVerdict {
  std::map<std::string, SavedProbe> probes{};
  /// When each of a device's recent hardware failures began.
  std::map<std::string, std::vector<WallTime>> failures{};
  std::vector<Acceptance> acceptances{};
  std::optional<Pause> pause{};
  DeviceList devices{};

  void note_reboot();
};

/// Judges a node over time. It is a plain value that reads no clock, file or process: the same results, commands and
/// moments always give the same report. A copy is a cheap snapshot, which another thread may read.
class Verdict {
 public:
  static constexpr std::size_t acceptance_limit = 256;

  Verdict() = default;
  Verdict(std::string node, Rules rules, SavedVerdict saved, Moment now);

  void set_rules(Rules rules) { rules_ = std::move(rules); }
  /// Sets the probes that make up the report. What is known of the others is kept for their return.
  void plan(const std::vector<ProbeTraits>& probes, Instant at);
  /// Goes on from what another daemon has saved meanwhile, and keeps what this one has found itself.
  void take_over(SavedVerdict saved);

  /// `cleared` holds the clears that the run was told of.
  void absorb(const std::string& probe, RunResult run, const std::vector<Clear>& cleared, Moment now);
  /// Takes only the probe's own state from a run, as one in a pause says nothing about the node.
  void absorb_state(const std::string& probe, RunResult run, const std::vector<Clear>& cleared);
  /// Takes the findings of a test that another process ran, such as `check --deep`.
  void absorb_test(const std::string& probe, std::vector<ReportedFinding> findings, Moment now);

  /// Forgets a device's faults, or all for an empty name, in these probes or in all. Returns the holds that it ended.
  std::vector<ReportedFinding> clear(const Strings& probes, const std::string& device, Instant at);
  /// Takes the place of an earlier one for the same finding. False if there are too many.
  bool accept(Acceptance acceptance, WallTime wall);
  /// False if there was none.
  bool revoke(const std::string& device, const std::string& reason);
  /// No result ages until `resume`.
  void pause(Duration length, Moment now);
  void resume(Instant at);

  /// The report as of `now`; of the probes in `only`, if that is not empty. `own` is what the daemon says of itself.
  [[nodiscard]] Report report(Moment now, const Strings& only = {}, const std::vector<ReportedFinding>& own = {}) const;
  /// The first moment after `now` when the report changes with no new result.
  [[nodiscard]] Instant next_change(Moment now) const;
  /// How soon a probe that keeps the node unready should run again; nothing if its interval will do.
  [[nodiscard]] std::optional<Duration> retry_delay(const std::string& probe, Moment now) const;

  [[nodiscard]] const std::string& node() const { return node_; }
  [[nodiscard]] const Records& records() const { return records_; }
  /// Null for a probe that is not planned.
  [[nodiscard]] std::shared_ptr<const ProbeRecord> record(const std::string& probe) const;
  [[nodiscard]] const std::optional<Pause>& paused() const { return pause_; }
  /// Every device that a finding, a hold, a card, an acceptance or an earlier failure names.
  [[nodiscard]] Strings devices() const;
  [[nodiscard]] const DeviceList& device_list() const { return device_list_; }
  [[nodiscard]] SavedVerdict saved() const;
  /// Grows with each change that a restart must not lose.
  [[nodiscard]] std::uint64_t revision() const { return revision_; }

 private:
  using Change = std::function<void(ProbeRecord&)>;
  void amend(const std::string& probe, const Change& change);
  void amend_all(const Change& change);
  void end_pause(Instant at);
  void follow_cards(const std::vector<Card>& reached);
  void hold(const std::string& probe, Observation seen, Moment now);
  void count_failure(const std::string& probe, const ReportedFinding& fault, Moment now);
  [[nodiscard]] std::vector<ReportedFinding> hardware_faults(WallTime wall) const;

  [[nodiscard]] Circumstances circumstances_of(const ProbeRecord& record) const;
  /// With the config's overrides and the operator's acceptances.
  [[nodiscard]] ReportedFinding as_the_site_sees(ReportedFinding finding, WallTime wall) const;
  [[nodiscard]] std::vector<ReportedFinding> findings_of(const ProbeRecord& record, Moment now) const;

  std::string node_;
  Rules rules_;
  Moment began_{};
  Records records_;
  Records unplanned_;
  std::map<std::string, std::vector<WallTime>> failures_;
  std::vector<Acceptance> acceptances_;
  DeviceList device_list_;
  std::optional<Pause> pause_;
  std::optional<Instant> resumed_;
  std::uint64_t revision_ = 0;
};

/// A report that consists of one finding about the node.
Report report_of(const std::string& node, const Finding& finding, WallTime wall);

}  // namespace accelvitals
