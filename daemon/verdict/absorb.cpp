// How a new result changes what the verdict remembers.
#include "base/format.hpp"
#include "daemon/reasons.hpp"
#include "daemon/verdict/consequences.hpp"
#include "daemon/verdict/verdict.hpp"

namespace accelvitals {
namespace {

/// Of two findings with one key, the worse stays.
std::vector<ReportedFinding> dated(Findings findings, const ProbeRecord& record, Moment now) {
  std::vector<ReportedFinding> all;
  std::map<Key, std::size_t> places;
  for (Finding& finding : findings) {
    const auto [place, is_new] = places.try_emplace(finding.key, all.size());
    if (is_new) all.emplace_back();
    if (is_new || finding.status > all[place->second].status)
      all[place->second] = {std::move(finding), record.name, "", now.wall, now.at};
  }
  if (!record.saved.result) return all;
  for (const ReportedFinding& earlier : record.saved.result->findings) {
    const auto go_on = [&](ReportedFinding& finding) {
      if (finding.status != earlier.status || finding.reason != earlier.reason) return;
      if (earlier.first_seen <= finding.first_seen)
        std::tie(finding.since, finding.first_seen) = std::tie(earlier.since, earlier.first_seen);
    };
    // A blocked driver stops whichever call comes first.
    if (earlier.onset == Onset::blocked_call) std::ranges::for_each(all, go_on);
    if (const auto place = places.find(earlier.key); place != places.end()) go_on(all[place->second]);
  }
  return all;
}

/// A job in between neither starts nor stops the clock.
void note_unchecked(SavedProbe& saved, const Observation& seen, WallTime wall) {
  auto earlier = std::exchange(saved.unchecked, {});
  for (const Finding& finding : seen.findings) {
    auto known = earlier.extract(finding.key);
    if (known && finding.is_deferral()) {
      saved.unchecked.insert(std::move(known));
    } else if (finding.role == Role::no_evidence && !finding.key.device.empty()) {
      saved.unchecked[finding.key] = wall;
    }
  }
  if (!seen.complete) saved.unchecked.merge(earlier);
}

void take_state(SavedProbe& saved, RunResult& run, const std::vector<Clear>& cleared) {
  if (run.main_finished) std::erase_if(saved.clears, [&](const Clear& each) { return is_among(each, cleared); });
  if (run.state) saved.state = std::move(*run.state);
}

/// Most runs only move a probe's baselines and cursors. That can wait, since an older copy gives the same findings.
bool must_be_saved(const SavedProbe& latest, const SavedProbe& earlier) {
  const auto is_same = [](const Finding& one, const Finding& other) {
    return one.key == other.key && one.reason == other.reason && one.condition == other.condition;
  };
  if (!earlier.result || !latest.result) return true;
  const auto says_the_same = [&](const Finding& one, const Finding& other) {
    return is_same(one, other) && (latest.state == earlier.state || one.message == other.message);
  };
  return latest.clears != earlier.clears || latest.cards != earlier.cards ||
         !std::ranges::equal(latest.holds, earlier.holds, is_same) ||
         !std::ranges::equal(latest.result->findings, earlier.result->findings, says_the_same);
}

bool is_another_card(const Card& known, const Card& card) {
  const auto differ = [](const auto& one, const auto& other) { return !one.empty() && !other.empty() && one != other; };
  return differ(known.uuid, card.uuid) || differ(known.serial, card.serial);
}

/// For each slot that no longer has its card: where that card is now, or "" if it has left the node.
using Moves = std::map<std::string, std::string>;

void find_moves(const Card& known, const std::vector<Card>& reached, Moves& moves) {
  const auto in_slot = std::ranges::find(reached, known.device, &Card::device);
  if (in_slot != reached.end() && !is_another_card(known, *in_slot)) return;
  const auto moved = std::ranges::find_if(reached, [&](const Card& card) {
    return !known.uuid.empty() && card.uuid == known.uuid && !is_another_card(known, card);
  });
  if (moved != reached.end()) {
    moves[known.device] = moved->device;
  } else if (in_slot != reached.end()) {
    moves.try_emplace(known.device);
  }
}

/// False if the device's card has left.
bool apply_move(const Moves& moves, std::string& device) {
  const auto move = moves.find(device);
  if (move != moves.end()) device = move->second;
  return move == moves.end() || !device.empty();
}

}  // namespace

void Verdict::absorb(const std::string& probe, RunResult run, const std::vector<Clear>& cleared, Moment now) {
  const auto earlier = record(probe);
  follow_cards(run.cards);
  if (device_list_.absorb(probe, run.devices, run.complete && run.main_finished)) ++revision_;
  excuse_shortage(run.findings, run.shortage);
  Observation seen{dated(std::move(run.findings), *earlier, now), {}, {}, run.complete};
  amend(probe, [&](ProbeRecord& record) {
    SavedProbe& saved = record.saved;
    take_state(saved, run, cleared);
    for (const Card& card : run.cards) {
      seen.reached_cards.push_back(card.device);
      Card& known = saved.cards.try_emplace(card.device, card).first->second;
      if (!card.uuid.empty()) known.uuid = card.uuid;
      if (!card.serial.empty()) known.serial = card.serial;
    }
    note_unchecked(saved, seen, now.wall);
    const auto started = std::max(run.started, saved.result ? saved.result->started : std::nullopt);
    saved.result =
        LastResult{seen.findings, run.hardware, now.wall, now.at, run.duration, {}, run.uptime, started, run.complete};
    if (pause_) record.extend(pause_->end - now.at);
    record.metrics = std::move(run.metrics);
    ++record.runs.all;
    if (!run.complete) ++record.runs.unfinished;
  });
  hold(probe, std::move(seen), now);

  const bool may_end_by_itself = std::ranges::any_of(findings_of(*record(probe), now), [](const Finding& finding) {
    return finding.status == Status::unknown || (finding.status == Status::fail && !needs_a_person(finding));
  });
  amend(probe, [&](ProbeRecord& record) {
    record.unready_since = may_end_by_itself ? record.unready_since.value_or(now.at) : std::optional<Instant>();
  });
  if (must_be_saved(record(probe)->saved, earlier->saved)) ++revision_;
}

void Verdict::absorb_state(const std::string& probe, RunResult run, const std::vector<Clear>& cleared) {
  amend(probe, [&](ProbeRecord& record) { take_state(record.saved, run, cleared); });
  ++revision_;
}

void Verdict::absorb_test(const std::string& probe, std::vector<ReportedFinding> findings, Moment now) {
  const auto& routine = record(probe)->saved.result;
  for (ReportedFinding& finding : findings) {
    finding = {finding, probe, "", now.wall, now.at};
    // A hang or crash names no condition, but a check that no routine run makes is one of the test's.
    const auto is_its_check = [&](const Finding& each) { return each.key.check == finding.key.check; };
    if (routine && routine->complete && std::ranges::none_of(routine->findings, is_its_check))
      finding.condition = Condition::deep;
  }
  hold(probe, {std::move(findings), {}, {}, false}, now);
  ++revision_;
}

/// The delay is as long as the trouble has lasted, and the first one more: 5 s, 10 s, 20 s and so on.
std::optional<Duration> Verdict::retry_delay(const std::string& probe, Moment now) const {
  const auto known = record(probe);
  const Periods& periods = rules_.periods;
  if (!known->required) return std::nullopt;
  if (known->unready_since) return std::min(now.at - *known->unready_since + periods.first_retry, periods.last_retry);
  // When an acceptance ends, the node must not be judged on an old result.
  std::optional<Duration> delay;
  for (const Acceptance& each : acceptances_) {
    const auto is_covered = [&](const Finding& finding) { return each.covers(finding) && !needs_a_person(finding); };
    const auto& result = known->saved.result;
    if (each.until <= now.wall || !result ||
        (std::ranges::none_of(result->findings, is_covered) && std::ranges::none_of(known->saved.holds, is_covered)))
      continue;
    delay = std::min(delay.value_or(Duration::max()),
                     std::max<Duration>(each.until - now.wall - periods.first_retry, periods.first_retry));
  }
  return delay;
}

void Verdict::hold(const std::string& probe, Observation seen, Moment now) {
  const Circumstances then = circumstances_of(*record(probe));
  std::ranges::copy_if(seen.findings, std::back_inserter(seen.faults), [&](const ReportedFinding& finding) {
    // No routine run would repeat the warning of a deep test.
    const bool is_rare = finding.status == Status::warn && finding.condition == Condition::deep;
    return (finding.status == Status::fail || (is_rare && !finding.is_deferral())) &&
           !while_waiting(finding, then, rules_);
  });
  Strings failing;
  for (const auto& fault : hardware_faults(now.wall)) add_unique(failing, fault.key.device);
  amend(probe, [&](ProbeRecord& record) { update_holds(record.saved, seen); });
  // However many probes see it, and for however long, a device fails once until it has recovered.
  for (const auto& fault : hardware_faults(now.wall)) {
    if (is_among(fault.key.device, failing) || is_symptom_of_node(fault, records_)) continue;
    failing.push_back(fault.key.device);
    count_failure(probe, fault, now);
  }
}

std::vector<ReportedFinding> Verdict::hardware_faults(WallTime wall) const {
  std::vector<ReportedFinding> faults;
  for (const auto& record : records_) {
    for (const auto& hold : record->saved.holds) {
      const bool is_of_card =
          hold.layer == Layer::hardware && !hold.key.device.empty() &&
          is_among(hold.action, std::array{Action::reset_gpu, Action::reboot, Action::service_hardware});
      if (is_of_card && as_the_site_sees(hold, wall).status == Status::fail) faults.push_back(hold);
    }
  }
  return faults;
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
          .with("last_reason", fault.reason);
  amend(probe, [&](ProbeRecord& record) {
    std::erase_if(record.saved.holds, [&](const Finding& hold) { return hold.key == finding.key; });
    record.saved.holds.push_back({finding, probe, "", now.wall, now.at});
  });
}

void Verdict::follow_cards(const std::vector<Card>& reached) {
  Moves moves;
  for (const Records* records : {&records_, &unplanned_}) {
    for (const auto& record : *records) {
      for (const auto& [device, known] : record->saved.cards) find_moves(known, reached, moves);
    }
  }
  if (moves.empty()) return;
  amend_all([&](ProbeRecord& record) {
    SavedProbe& saved = record.saved;
    for (auto& hold : std::exchange(saved.holds, {})) {
      if (moves.contains(hold.key.device)) hold.add("moved_from", hold.key.device);
      if (apply_move(moves, hold.key.device)) saved.holds.push_back(std::move(hold));
    }
    for (auto& [device, card] : std::exchange(saved.cards, {})) {
      if (apply_move(moves, card.device)) saved.cards[card.device] = card;
    }
    std::erase_if(saved.unchecked, [&](const auto& entry) { return moves.contains(entry.first.device); });
  });
  for (auto& [slot, times] : std::exchange(failures_, {})) {
    if (std::string device = slot; apply_move(moves, device)) failures_[device] = std::move(times);
  }
  std::erase_if(acceptances_, [&](const Acceptance& each) { return moves.contains(each.device); });
  ++revision_;
}

}  // namespace accelvitals
