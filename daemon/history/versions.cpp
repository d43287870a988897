#include "daemon/history/versions.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/strings.hpp"
#include "daemon/history/stored_event.hpp"

namespace accelvitals {
namespace {

constexpr std::size_t known_version_limit = 128;

bool tells_version(const Metric& metric) {
  return metric.name.ends_with("_info") &&
         std::ranges::any_of(metric.labels, [](const auto& label) { return label.first.ends_with("version"); });
}

}  // namespace

std::vector<HistoryEvent> version_changes(KnownVersions& known, const std::vector<Metric>& metrics, WallTime wall) {
  std::vector<HistoryEvent> events;
  Strings seen;
  for (const Metric& metric : metrics) {
    if (!tells_version(metric)) continue;
    const std::string device = value_in(metric.labels, "device");
    const std::string series = join(words(text("{} {} {}", metric.name, device, value_in(metric.labels, "path"))), " ");
    if (is_among(series, seen) || (known.size() >= known_version_limit && !known.contains(series))) continue;
    seen.push_back(series);
    Pairs evidence = metric.labels;
    Strings changes;
    for (const auto& [name, was] : std::exchange(known[series], metric.labels)) {
      const std::string is = value_in(metric.labels, name);
      if (is == was) continue;
      changes.push_back(text("{} {} -> {}", name, was.empty() ? "none" : was, is.empty() ? "none" : is));
      evidence.emplace_back("previous_" + name, was);
    }
    if (changes.empty()) continue;
    events.push_back({contains(metric.name, "driver") ? "driver" : "version", printable(device, 256), "",
                      text("{} changed: {}.", replace_all(series, "_info", ""), join(changes)), std::move(evidence),
                      wall});
  }
  return events;
}

}  // namespace accelvitals
