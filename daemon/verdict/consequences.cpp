#include "daemon/verdict/consequences.hpp"

#include "daemon/reasons.hpp"
#include "daemon/verdict/holds.hpp"
#include "daemon/verdict/onset.hpp"

namespace accelvitals {

Strings foundations_of(const std::string& name, const Records& records) {
  Strings all{name};
  for (std::size_t index = 0; index < all.size(); ++index) {
    for (const auto& record : records) {
      if (record->name != all[index]) continue;
      for (const auto& below : record->builds_on) add_unique(all, below);
    }
  }
  all.erase(all.begin());
  return all;
}

namespace {

/// mlx5_0 overlaps mlx5_0/1, and no device overlaps all.
bool devices_overlap(const std::string& one, const std::string& other) {
  return one.empty() || other.empty() || one == other || other.starts_with(one + "/") || one.starts_with(other + "/");
}

bool explains(const ReportedFinding& source, const ReportedFinding& finding, const Strings& foundations) {
  if (source.layer > finding.layer || !devices_overlap(source.key.device, finding.key.device)) return false;
  if (source.is(reasons::starting)) {
    return finding.role == Role::symptom && finding.status == Status::fail &&
           (source.probe == finding.probe || is_among(source.probe, foundations));
  }
  if (source.status < finding.status) return false;
  if (source.probe == finding.probe) return finding.role == Role::symptom && source.status == Status::fail;
  // A fault that a reset cures does not explain one that needs a reboot.
  if (finding.role == Role::source && outranks_cure(finding, source)) return false;
  if (!is_among(source.probe, foundations)) return false;
  if (source.reason == finding.reason) return true;
  // One device's fault does not explain a fault of the software that serves them all.
  if (finding.role == Role::source && finding.key.device.empty() && !source.key.device.empty()) return false;
  return finding.role != Role::standalone && source.status == Status::fail;
}

}  // namespace

void link_consequences(std::vector<ProbeReport>& probes, const Records& records) {
  std::vector<const ReportedFinding*> sources;
  for (const auto& probe : probes) {
    for (const auto& finding : probe.findings) {
      if (finding.role == Role::source && finding.is_problem()) sources.push_back(&finding);
    }
  }
  if (sources.empty()) return;
  std::ranges::stable_sort(sources, {},
                           [](const auto* source) { return std::pair(source->is(reasons::starting), source->layer); });
  for (auto& probe : probes) {
    const Strings foundations = foundations_of(probe.name, records);
    for (auto& finding : probe.findings) {
      if (!finding.is_problem()) continue;
      const auto source =
          std::ranges::find_if(sources, [&](const auto* each) { return explains(*each, finding, foundations); });
      if (source == sources.end()) continue;
      if ((*source)->is(reasons::starting)) {
        finding = as_starting(finding, "What it needs is still starting.");
      } else {
        finding.caused_by = (*source)->caused_by.empty() ? (*source)->reason : (*source)->caused_by;
      }
    }
  }
}

}  // namespace accelvitals
