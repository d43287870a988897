#include "daemon/service/changes.hpp"

#include "daemon/reasons.hpp"

namespace accelvitals {

std::vector<Change> ChangeTracker::observe(const Report& report) {
  std::vector<Change> changes;
  auto earlier = std::exchange(seen_, {});
  for (const auto* finding : report.all_findings()) {
    if (finding->is(reasons::pending)) continue;
    const std::pair identity{finding->probe, finding->key};
    seen_[identity] = {finding->status, finding->reason};
    const auto was = earlier.extract(identity);
    if (was ? was.mapped().status == finding->status && was.mapped().reason == finding->reason : !finding->is_problem())
      continue;
    changes.push_back({report.time, finding->probe, finding->key,
                       was ? std::optional(was.mapped().status) : std::nullopt, finding->status, finding->reason,
                       finding->message, finding->is_problem() ? finding->fix : ""});
  }
  for (const auto& [identity, was] : earlier) {
    if (was.status <= Status::pass) continue;
    changes.push_back({report.time, identity.first, identity.second, was.status, std::nullopt, was.reason,
                       "It is no longer reported.", ""});
  }
  return changes;
}

}  // namespace accelvitals
