#include "daemon/history/occupants.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "base/strings.hpp"
#include "daemon/history/stored_event.hpp"

namespace accelvitals {
namespace {

constexpr std::size_t stay_limit = 512;
/// How far from a sighting a pid is taken to be the same process.
constexpr std::chrono::minutes sighting_reach{10};
/// A finding changes a moment after the run that saw its job leave.
constexpr std::chrono::seconds after_leaving{1};

}  // namespace

void Occupants::observe(const std::string& probe, const std::vector<DeviceInfo>& devices, bool is_complete,
                        WallTime wall) {
  for (Stay& stay : stays_) {
    if (is_complete && stay.probe == probe) stay.until = std::min(stay.until, wall);
  }
  for (const DeviceInfo& info : devices) {
    for (const auto& process : info.jobs) {
      Stay seen{probe, info.device,          printable(process.first, 20), printable(process.second, 256),
                wall,  wall + sighting_reach};
      const auto known = std::ranges::find_if(stays_, [&](const Stay& stay) {
        return stay.pid == seen.pid && stay.device == seen.device && stay.job == seen.job;
      });
      if (known != stays_.end()) {
        known->until = seen.until;
        continue;
      }
      if (stays_.size() == stay_limit) make_room();
      stays_.push_back(std::move(seen));
    }
  }
}

/// The job with the most processes loses its oldest, so that it cannot push out the other jobs.
void Occupants::make_room() {
  std::map<std::string, int> processes;
  for (const Stay& stay : stays_) ++processes[stay.job];
  stays_.erase(std::ranges::min_element(
      stays_, {}, [&](const Stay& stay) { return std::pair(-processes.at(stay.job), stay.until); }));
}

std::string Occupants::job_of(const HistoryEvent& event) const {
  const std::string pid = value_in(event.evidence, "pid");
  Strings jobs;
  for (const Stay& stay : stays_ | std::views::reverse) {
    if (!pid.empty() && stay.pid == pid && stay.since - sighting_reach <= event.time &&
        event.time <= stay.until + sighting_reach)
      return stay.job;
    if (stay.device == event.device && stay.since <= event.time && event.time <= stay.until + after_leaving &&
        !stay.job.empty())
      add_unique(jobs, stay.job);
  }
  return jobs.size() == 1 ? jobs.front() : "";
}

}  // namespace accelvitals
