#include "daemon/verdict/acceptances.hpp"

#include "base/format.hpp"
#include "daemon/verdict/holds.hpp"

namespace accelvitals {
namespace {

/// A clock that is further back than this is wrong, and cannot tell whether the time is up.
constexpr std::chrono::hours clock_error{1};

/// Each with its device, so that one port's fault does not stand for its neighbour's.
Strings parts_of(const Finding& finding) {
  const std::string device = finding.key.device.empty() ? whole_node : finding.key.device;
  Strings parts{device};
  const auto add = [&](std::string_view part) { parts.push_back(text("{}: {}", device, part)); };
  if (finding.status == Status::fail) add("fail");
  if (!finding.key.subject.empty()) add(finding.key.subject);
  for (const auto& part : finding.extent) add(part);
  return parts;
}

}  // namespace

bool take_in(Acceptance& acceptance, const std::vector<ReportedFinding>& problems) {
  for (const Finding& problem : problems) {
    if (!acceptance.names(problem)) continue;
    if (strength_of_cure(problem.action) >= strength_of_cure(acceptance.action)) acceptance.action = problem.action;
    for (auto& part : parts_of(problem)) add_unique(acceptance.extent, std::move(part));
  }
  return !acceptance.extent.empty();
}

bool is_in_force(const Acceptance& acceptance, WallTime wall) {
  return wall < acceptance.until && wall >= acceptance.since - clock_error;
}

bool covers(const Acceptance& acceptance, const Finding& finding) {
  if (!acceptance.names(finding)) return false;
  if (acceptance.extent.empty()) return true;
  return strength_of_cure(finding.action) <= strength_of_cure(acceptance.action) &&
         std::ranges::all_of(parts_of(finding), [&](const auto& part) { return is_among(part, acceptance.extent); });
}

}  // namespace accelvitals
