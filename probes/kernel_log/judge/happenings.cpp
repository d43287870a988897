#include "kernel_log/judge/happenings.hpp"

#include <functional>

#include "kernel_log/judge/event.hpp"

namespace accelvitals::kernel_log {
namespace {

/// With lines of 1 KiB, these stay well within the 4 MiB that one run may report.
constexpr std::size_t most_events = 600;
constexpr std::size_t most_unfolded = 100;

struct Happening {
  const Sighting* first = nullptr;
  std::optional<NamedProcess> process{};
  std::string job{};
  std::uint64_t count = 1;
};

/// A pid may have been given to another process since the line.
std::string job_of(const NamedProcess& named, const Entry& entry, const Facts& facts) {
  const auto process = std::ranges::find(facts.processes, named.pid, &Process::pid);
  if (process == facts.processes.end()) return "";
  if (!named.name.empty() && named.name != process->name) return "";
  const Duration latest_start = entry.logged + facts.uptime / 1000 + std::chrono::seconds(2);  // the log's clock drifts
  return process->started.value_or(Duration(0)) <= latest_start ? process->job : "";
}

/// Those of one sort become one, unless `detail_of` tells them apart.
template <class Detail>
void fold_repeats(std::vector<Happening>& all, Detail detail_of) {
  std::map<std::pair<Event, std::string>, std::size_t> places;
  std::vector<Happening> folded;
  for (Happening& each : all) {
    const auto [place, is_new] = places.try_emplace({each.first->entry.event, detail_of(each)}, folded.size());
    if (is_new) {
      folded.push_back(std::move(each));
    } else {
      folded[place->second].count += each.count;
    }
  }
  all = std::move(folded);
}

void fit_to_limit(std::vector<Happening>& all) {
  if (all.size() > most_unfolded)
    fold_repeats(all, [](const Happening& each) { return each.process ? std::to_string(each.process->pid) : ""; });
  if (all.size() > most_events) fold_repeats(all, [](const Happening& each) { return each.job; });
  if (all.size() > most_events) fold_repeats(all, [](const Happening&) { return std::string(); });
  if (all.size() <= most_events) return;
  std::ranges::stable_sort(all, std::greater(), [](const Happening& each) { return each.first->entry.event.severity; });
  all.resize(most_events);
  std::ranges::sort(all, {}, &Happening::first);
}

HistoryEvent history_event_of(const Happening& happening, std::string message, const Facts& facts) {
  const Entry& entry = happening.first->entry;
  HistoryEvent event{.kind = "kernel",
                     .device = entry.device(),
                     .job = happening.job,
                     .message = std::move(message),
                     .evidence = {{"line", printable(happening.first->line->text, 1024)}},
                     .time = wall_time_of(entry, facts).value_or(WallTime())};
  if (entry.event.kind == Kind::xid || entry.event.kind == Kind::sxid) {
    event.kind = entry.event.kind == Kind::xid ? "xid" : "sxid";
    event.evidence.emplace_back("code", std::to_string(entry.event.code));
  }
  if (const auto& process = happening.process) {
    event.evidence.emplace_back("pid", std::to_string(process->pid));
    if (!process->name.empty()) event.evidence.emplace_back("process", process->name);
  }
  if (happening.count > 1) event.evidence.emplace_back("count", std::to_string(happening.count));
  return event;
}

}  // namespace

std::optional<WallTime> wall_time_of(const Entry& entry, const Facts& facts) {
  const auto latest = std::chrono::floor<std::chrono::seconds>(facts.uptime) + std::chrono::hours(24);
  if (!facts.booted || entry.logged > latest) return std::nullopt;
  return *facts.booted + entry.logged;
}

std::vector<HistoryEvent> history_events(const std::vector<Sighting>& sightings, const Facts& facts,
                                         std::string (*sentence_of)(const Entry&)) {
  std::vector<Happening> all;
  all.reserve(sightings.size());
  for (const Sighting& sighting : sightings) {
    const auto process = process_named_in(*sighting.line);
    all.push_back({&sighting, process, process ? job_of(*process, sighting.entry, facts) : "", sighting.entry.count});
  }
  fit_to_limit(all);
  std::vector<HistoryEvent> events;
  events.reserve(all.size());
  for (const Happening& each : all) events.push_back(history_event_of(each, sentence_of(each.first->entry), facts));
  return events;
}

std::vector<Metric> last_xid_times(const Ledger& ledger, const Facts& facts) {
  std::map<std::pair<std::string, int>, WallTime> times;
  for (const Entry& entry : ledger.entries) {
    const auto time = entry.event.kind == Kind::xid ? wall_time_of(entry, facts) : std::nullopt;
    if (!time) continue;
    WallTime& last = times[{entry.event.address, entry.event.code}];
    last = std::max(last, *time);
  }
  std::vector<Metric> metrics;
  metrics.reserve(times.size());
  for (const auto& [series, time] : times) {
    metrics.push_back({"xid_last_timestamp_seconds",
                       "When a GPU last logged this Xid in this boot, in Unix time.",
                       static_cast<double>(time.time_since_epoch().count()),
                       {{"device", series.first}, {"code", std::to_string(series.second)}}});
  }
  return metrics;
}

}  // namespace accelvitals::kernel_log
