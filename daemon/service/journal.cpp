#include "daemon/service/journal.hpp"

#include "base/format.hpp"
#include "daemon/reasons.hpp"
#include "report/names.hpp"

namespace accelvitals {
namespace {

constexpr std::size_t history_limit = 200;
constexpr std::size_t history_text_limit = 500;

void log_change(const Log& log, const Change& change) {
  const std::string to(change.to ? name_of(*change.to) : "cleared");
  const std::string from(change.from ? name_of(*change.from) : "");
  const std::string what =
      join(words(text("{}/{} {} {}", change.probe, change.key.check, change.key.device, change.key.subject)), " ");
  Log::Level level = change.to > Status::pass ? Log::Level::warning : Log::Level::info;
  if (change.to == Status::fail) level = Log::Level::error;
  log.write(level,
            text("{}: {}{}{}{}: {}{}{}", what, from, from.empty() ? "" : " -> ", to,
                 change.reason.empty() ? "" : text(" ({})", change.reason), change.message,
                 change.fix.empty() ? "" : " Fix: ", change.fix),
            {{"probe", change.probe},
             {"check", change.key.check},
             {"device", change.key.device},
             {"subject", change.key.subject},
             {"status", to},
             {"previous", from},
             {"reason", change.reason}});
}

/// A symptom's own fix would send the reader the wrong way.
std::string advice_for(const ReportedFinding& finding) {
  if (!finding.is_problem()) return "";
  return finding.caused_by.empty() ? finding.fix : text("Repair its cause, {}.", finding.caused_by);
}

}  // namespace

Journal::Journal(Log log, History earlier)
    : log_(std::move(log)), history_(std::make_shared<const History>(std::move(earlier))) {}

History Journal::observe(const Report& report) {
  std::vector<Change> changes = changes_in(report);
  for (const auto& change : changes) log_change(log_, change);
  // GPUs turning busy and idle would soon push every fault out of the history.
  std::erase_if(changes, [](const Change& change) { return std::max(change.from, change.to) <= Status::pass; });
  if (!std::exchange(has_observed_, true) || changes.empty()) return {};
  History history = *history_;
  for (Change change : changes) {
    change.message = printable(change.message, history_text_limit);
    change.fix = printable(change.fix, history_text_limit);
    history.push_back(std::move(change));
  }
  const auto kept = static_cast<std::ptrdiff_t>(std::min(history.size(), history_limit));
  history_ =
      std::make_shared<const History>(std::move_iterator(history.end() - kept), std::move_iterator(history.end()));
  return changes;
}

std::vector<Change> Journal::changes_in(const Report& report) {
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
                       finding->message, advice_for(*finding)});
  }
  for (const auto& [identity, was] : earlier) {
    if (was.status <= Status::pass) continue;
    changes.push_back({report.time, identity.first, identity.second, was.status, std::nullopt, was.reason,
                       "It is no longer reported.", ""});
  }
  return changes;
}

}  // namespace accelvitals
