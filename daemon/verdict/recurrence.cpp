// How often each card has failed. Only its own faults count, and each of them once.
#include "base/format.hpp"
#include "daemon/reasons.hpp"
#include "daemon/verdict/consequences.hpp"
#include "daemon/verdict/verdict.hpp"

namespace accelvitals {
namespace {

/// Cards do not break alike at the same moment. What they share does: power, cooling, a switch or the driver.
bool have_one_cause(const ReportedFinding& one, const ReportedFinding& other) {
  return one.key.device != other.key.device && one.reason == other.reason && one.extent == other.extent &&
         std::chrono::abs(one.first_seen - other.first_seen) <= std::chrono::minutes(1);
}

}  // namespace

std::vector<ReportedFinding> Verdict::hardware_faults(WallTime wall) const {
  std::vector<ReportedFinding> faults;
  for (const auto& record : records_) {
    for (const auto& hold : record->saved.holds) {
      const bool is_of_card = hold.layer == Layer::hardware && !hold.key.device.empty() && !hold.is_shared &&
                              strength_of_cure(hold.action) > 0 && !hold.is(reasons::recurring_fault);
      if (is_of_card && as_the_site_sees(hold, wall).status == Status::fail) faults.push_back(hold);
    }
  }
  return faults;
}

// However many probes see it, and for however long, a device fails once until it has recovered.
void Verdict::count_new_failures(const std::string& probe, const std::vector<ReportedFinding>& earlier,
                                 const std::vector<ReportedFinding>& cleared, Moment now) {
  Strings failing;
  for (const auto& fault : earlier) add_unique(failing, fault.key.device);
  const std::vector<ReportedFinding> faults = hardware_faults(now.wall);
  for (const auto& fault : faults) {
    const auto is_it = [&](const Finding& each) { return each.key == fault.key && each.reason == fault.reason; };
    if (std::ranges::any_of(cleared, is_it)) add_unique(failing, fault.key.device);
  }
  for (const auto& fault : faults) {
    if (is_among(fault.key.device, failing) || is_symptom_of_node(fault, records_)) continue;
    failing.push_back(fault.key.device);
    const auto has_its_cause = [&](const ReportedFinding& other) { return have_one_cause(fault, other); };
    if (std::ranges::none_of(faults, has_its_cause)) count_failure(probe, fault, now);
    for (const auto& other : earlier) {
      if (has_its_cause(other)) take_back_failure(other);
    }
  }
}

void Verdict::count_failure(const std::string& probe, const ReportedFinding& fault, Moment now) {
  const Periods& periods = rules_.periods;
  for (auto& [device, times] : failures_)
    std::erase_if(times, [&](WallTime time) { return std::chrono::abs(now.wall - time) >= periods.recurring_within; });
  std::erase_if(failures_, [](const auto& entry) { return entry.second.empty(); });
  const std::string& device = fault.key.device;
  std::vector<WallTime>& times = failures_[device];
  times.push_back(now.wall);
  if (times.size() > Periods::most_failures) times.erase(times.begin());
  if (periods.recurring_failures == 0 || times.size() < periods.recurring_failures) return;

  Strings dates;
  for (const WallTime time : times) dates.push_back(time_text(time));
  const Finding finding =
      found(reasons::recurring_fault, {"recurrence", device},
            text("{} has had {} within {}. The last: {}", device, counted(times.size(), "hardware failure"),
                 duration_text(periods.recurring_within), fault.message),
            "Resets and reboots have not fixed it. Drain the node, and have the card, its power, its cooling and its "
            "slot checked, or the card replaced.")
          .with("failed_at", list_in_prose(dates))
          .with("last_reason", fault.reason)
          .covering(dates);
  ReportedFinding recurrence{finding, probe, "", now.wall, now.at};
  amend_all([&](ProbeRecord& record) {
    for (const auto& earlier : record.take_holds([&](const Finding& hold) { return hold.key == finding.key; }))
      recurrence.since = earlier.since;
  });
  amend(probe, [&](ProbeRecord& record) { record.saved.holds.push_back(recurrence); });
}

/// It was the first to show of a fault that several cards share.
void Verdict::take_back_failure(const ReportedFinding& fault) {
  const auto times = failures_.find(fault.key.device);
  if (times == failures_.end() || times->second.empty() || times->second.back() != fault.since) return;
  times->second.pop_back();
  amend_all([&](ProbeRecord& record) {
    std::erase_if(record.saved.holds, [&](const ReportedFinding& hold) {
      return hold.is(reasons::recurring_fault) && hold.key.device == fault.key.device && hold.since == fault.since;
    });
  });
}

}  // namespace accelvitals
