#include "daemon/cli/hand_over.hpp"

#include "daemon/cli/output.hpp"
#include "daemon/control/socket.hpp"

namespace accelvitals {

// One request a device keeps each small, and a device's findings together.
void hand_over(const Records& records, const std::string& folder,
               const std::function<bool(const Finding&)>& is_chosen) {
  std::map<std::pair<std::string, std::string>, control::Request> requests;
  bool has_problem = false;
  for (const auto& record : records) {
    if (!record->saved.result) continue;
    for (const auto& finding : record->saved.result->findings) {
      const bool is_verdict =
          !finding.is_deferral() && finding.status != Status::skip && finding.status != Status::unknown;
      if (!is_verdict || !is_chosen(finding)) continue;
      has_problem |= finding.is_problem();
      const control::Request empty{"results", {record->name}};
      requests.try_emplace({record->name, finding.key.device}, empty).first->second.findings.push_back(finding);
    }
  }
  for (const auto& [source, request] : requests) {
    const control::Answer answer = control::ask(folder, request, [] {});
    if (answer.outcome == control::Outcome::done) continue;
    if (has_problem)
      complain("no daemon has taken this result, so nothing will drain the node for it. " + answer.message);
    return;
  }
}

}  // namespace accelvitals
