#include "daemon/verdict/probe_record.hpp"

namespace accelvitals {
namespace {

/// A deferral with no device or subject stands for the whole check.
bool covers(const Key& deferred, const Key& failed) {
  return deferred.check == failed.check && (deferred.device.empty() || deferred.device == failed.device) &&
         (deferred.subject.empty() || deferred.subject == failed.subject);
}

/// Findings in the order of arrival. Of two with one key, the worse stays.
class UniqueFindings {
 public:
  void add(ReportedFinding finding) {
    const auto [entry, is_new] = index_.try_emplace(finding.key, findings_.size());
    if (is_new) {
      findings_.push_back(std::move(finding));
    } else if (finding.status > findings_[entry->second].status) {
      findings_[entry->second] = std::move(finding);
    }
  }
  [[nodiscard]] bool has(const Key& key) const { return index_.contains(key); }
  [[nodiscard]] ReportedFinding& at(const Key& key) { return findings_[index_.at(key)]; }
  std::vector<ReportedFinding>& all() { return findings_; }

 private:
  std::vector<ReportedFinding> findings_;
  std::map<Key, std::size_t> index_;
};

ReportedFinding held(ReportedFinding failure, const Finding& deferral) {
  std::erase_if(failure.evidence, [](const auto& item) { return item.first == "not_rechecked"; });
  failure.add("not_rechecked", deferral.message);
  return failure;
}

/// The problems, and the series that hold versions and identities.
std::vector<Pairs> outline_of(const ProbeRecord& record) {
  std::vector<Pairs> outline;
  for (const auto& finding : record.memory.result->findings) {
    if (finding.is_problem())
      outline.push_back({{finding.key.check, finding.reason}, {finding.key.device, finding.key.subject}});
  }
  for (const auto& metric : record.metrics) {
    if (metric.name.ends_with("_info")) outline.push_back(metric.labels);
  }
  std::ranges::sort(outline);
  return outline;
}

}  // namespace

void ProbeMemory::note_clear(const std::string& device) {
  std::erase_if(failures, [&](const Finding& failure) {
    return device.empty() || failure.key.device == device || failure.key.device.starts_with(device + "/");
  });
  add_unique(clears, device);
}

void ProbeMemory::note_reboot() {
  result.reset();
  std::erase_if(failures, [](const Finding& failure) {
    return failure.action == Action::reboot || failure.action == Action::reset_gpu;
  });
}

void ProbeRecord::absorb(RunResult run, Instant at, WallTime wall) {
  UniqueFindings current;
  for (auto& finding : run.findings) {
    for (const auto& failure : memory.failures) {
      if (finding.is_deferral() && covers(finding.key, failure.key)) current.add(held(failure, finding));
    }
    current.add({std::move(finding), name, "", wall});
  }
  if (memory.result) {
    for (const auto& earlier : memory.result->findings) {
      if (!current.has(earlier.key)) continue;
      ReportedFinding& finding = current.at(earlier.key);
      if (finding.status == earlier.status && finding.reason == earlier.reason) finding.since = earlier.since;
    }
  }

  // A run that was cut short clears only the failures that it reached a verdict on.
  std::erase_if(memory.failures, [&](const Finding& failure) {
    return run.complete || (current.has(failure.key) && current.at(failure.key).status != Status::unknown);
  });
  for (const auto& finding : current.all()) {
    if (finding.status == Status::fail) memory.failures.push_back(finding);
  }

  if (run.state) memory.state = std::move(*run.state);
  memory.result = LastResult{std::move(current.all()), run.hardware, wall, at, run.duration};
  metrics = std::move(run.metrics);
  ++runs.all;
  if (!run.complete) ++runs.unfinished;
}

void ProbeRecord::extend(Duration more) {
  if (memory.result) memory.result->extension = std::max(memory.result->extension + more, Duration(0));
}

Instant ProbeRecord::expiry() const {
  return memory.result ? memory.result->finished_at + lifetime + memory.result->extension : Instant::min();
}

bool ProbeRecord::has_problem() const {
  return memory.result && std::ranges::any_of(memory.result->findings, &Finding::is_problem);
}

bool ProbeRecord::differs_from(const ProbeRecord& earlier) const {
  return memory.result && earlier.memory.result && outline_of(*this) != outline_of(earlier);
}

}  // namespace accelvitals
