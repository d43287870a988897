#include "report/report.hpp"

namespace accelvitals {

std::vector<const ReportedFinding*> Report::all_findings() const {
  std::vector<const ReportedFinding*> all;
  all.reserve(findings.size());
  for (const auto& finding : findings) all.push_back(&finding);
  for (const auto& probe : probes) {
    for (const auto& finding : probe.findings) all.push_back(&finding);
  }
  return all;
}

}  // namespace accelvitals
