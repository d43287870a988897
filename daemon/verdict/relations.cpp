#include "daemon/verdict/relations.hpp"

#include <ranges>

#include "base/format.hpp"
#include "daemon/verdict/holds.hpp"

namespace accelvitals {
namespace {

std::vector<ReportedFinding*> problems_in(std::vector<ProbeReport>& probes) {
  std::vector<ReportedFinding*> problems;
  for (auto& probe : probes) {
    for (auto& finding : probe.findings) {
      if (finding.is_problem()) problems.push_back(&finding);
    }
  }
  return problems;
}

const Relations& relations_of(const ReportedFinding& finding, const Records& records) {
  static const Relations none;
  const auto record = std::ranges::find(records, finding.probe, &ProbeRecord::name);
  if (record == records.end()) return none;
  const auto declared = (*record)->relations.find(finding.reason);
  return declared != (*record)->relations.end() ? declared->second : none;
}

/// What only a repair or a test ends needs its own fix, since it stays when the other fault is gone.
bool can_be_symptom_of(const ReportedFinding& source, const ReportedFinding& finding) {
  return &finding != &source && is_part_of(finding.key.device, source.key.device) && finding.caused_by.empty() &&
         source.caused_by != finding.reason && source.status >= finding.status &&
         (finding.is_accepted || !source.is_accepted) && !outlasts_a_pass(finding);
}

}  // namespace

void link_declared_symptoms(std::vector<ProbeReport>& probes, const Records& records) {
  const auto problems = problems_in(probes);
  std::multimap<std::string, ReportedFinding*> by_device;
  for (ReportedFinding* each : problems) by_device.emplace(before(each->key.device, "/"), each);
  for (const ReportedFinding* source : problems) {
    const Strings& explained = relations_of(*source, records).explains;
    if (explained.empty()) continue;
    const auto [first, last] = by_device.equal_range(std::string(before(source->key.device, "/")));
    const auto near = std::ranges::subrange(first, last) | std::views::values;
    const auto adopt = [&](ReportedFinding& symptom) {
      symptom.caused_by = source->caused_by.empty() ? source->reason : source->caused_by;
      symptom.action = source->action;
      symptom.fix = source->fix;
    };
    for (ReportedFinding* finding : near) {
      if (!is_among(finding->reason, explained) || !can_be_symptom_of(*source, *finding)) continue;
      adopt(*finding);
      // In a chain, all name the first fault.
      for (ReportedFinding* further : near) {
        if (further->caused_by == finding->reason && is_part_of(further->key.device, finding->key.device))
          adopt(*further);
      }
    }
  }
}

void warn_of_unsafe_reboot(std::vector<ProbeReport>& probes, const Records& records) {
  const auto problems = problems_in(probes);
  const auto hazard = std::ranges::find_if(
      problems, [&](const auto* each) { return relations_of(*each, records).makes_reboot_unsafe; });
  if (hazard == problems.end()) return;
  const std::string warning = text("{} {}", (*hazard)->message, (*hazard)->fix);
  for (ReportedFinding* finding : problems) {
    if (finding == *hazard || strength_of_cure(finding->action) == 0) continue;
    finding->fix = finding->action == Action::reboot
                       ? text("Do not reboot yet. {} After that: {}", warning, finding->fix)
                       : text("{} Before any reboot: {}", finding->fix, warning);
  }
}

}  // namespace accelvitals
