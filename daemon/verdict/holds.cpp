#include "daemon/verdict/holds.hpp"

namespace accelvitals {
namespace {

/// 0 for an action that is none of the three.
int strength_of_cure(const Finding& fault) {
  switch (fault.action) {
    case Action::reset_gpu: return 1;
    case Action::reboot: return 2;
    case Action::service_hardware: return 3;
    default: return 0;
  }
}

bool needs_its_condition(const Finding& fault) {
  return fault.condition == Condition::deep ||
         (fault.recovery == Recovery::same_condition && fault.condition != Condition::routine);
}

/// A deferral with no device or subject stands for the whole check.
bool covers(const Key& deferred, const Key& failed) {
  return deferred.check == failed.check && (deferred.device.empty() || deferred.device == failed.device) &&
         (deferred.subject.empty() || deferred.subject == failed.subject);
}

using Answers = std::vector<const ReportedFinding*>;

/// The findings that speak of a hold: its own key's; or else, since a hold is the card's and MIG changes the subjects,
/// all that its check says of its device.
Answers answers_to(const Key& held, const std::vector<ReportedFinding>& findings) {
  Answers answers;
  for (const auto& finding : findings) {
    if (finding.key == held) return {&finding};
    const bool is_of_device =
        finding.key.check == held.check && !held.device.empty() && finding.key.device == held.device;
    if (is_of_device || (finding.is_deferral() && covers(finding.key, held))) answers.push_back(&finding);
  }
  return answers;
}

bool stands(const Finding& hold, const Answers& answers, const SavedProbe& probe, const Observation& seen) {
  if (hold.recovery == Recovery::repair) return true;
  // A run that was cut short may warn of just that.
  const auto shows_health = [&](const Finding* answer) {
    return !answer->is_deferral() &&
           (answer->status == Status::pass || (answer->status == Status::warn && seen.complete));
  };
  if (needs_its_condition(hold)) {
    return answers.empty() || !std::ranges::all_of(answers, [&](const Finding* answer) {
             return shows_health(answer) && answer->condition == hold.condition;
           });
  }
  const bool is_on_card = probe.cards.contains(hold.key.device);
  if (answers.empty()) return !seen.complete || (is_on_card && !is_among(hold.key.device, seen.reached_cards));
  return std::ranges::any_of(answers, [&](const ReportedFinding* answer) {
    if (answer->status == Status::skip && !answer->is_deferral()) return is_on_card;
    // What the check finds now takes the place of what it found before.
    return !shows_health(answer) && std::ranges::count(seen.faults, answer->key, &Finding::key) == 0;
  });
}

void note_why_it_stands(Finding& hold, const Answers& answers) {
  std::erase_if(hold.evidence, [](const auto& item) { return item.first == "not_rechecked"; });
  const auto silent = std::ranges::find_if(answers, [](const Finding* answer) {
    return answer->is_deferral() || answer->status == Status::skip || answer->status == Status::unknown;
  });
  if (silent != answers.end()) hold.add("not_rechecked", (*silent)->message);
  if (answers.empty() && !outlasts_a_pass(hold)) hold.add("not_rechecked", "The last run did not reach this check.");
}

}  // namespace

void update_holds(SavedProbe& probe, const Observation& seen) {
  std::vector<ReportedFinding> holds = seen.faults;
  for (ReportedFinding& earlier : probe.holds) {
    const auto again = std::ranges::find_if(
        holds, [&](const Finding& fault) { return fault.key == earlier.key && fault.reason == earlier.reason; });
    if (again != holds.end()) {
      again->since = std::min(again->since, earlier.since);
      // A GPU that overheated in a job is still hot for a while when it idles.
      if (needs_its_condition(earlier)) again->condition = earlier.condition;
      continue;
    }
    const Answers answers = answers_to(earlier.key, seen.findings);
    if (!stands(earlier, answers, probe, seen)) continue;
    note_why_it_stands(earlier, answers);
    holds.push_back(std::move(earlier));
  }
  probe.holds = std::move(holds);
}

bool outlasts_a_pass(const Finding& fault) { return fault.recovery == Recovery::repair || needs_its_condition(fault); }

bool is_cured_by_reboot(const Finding& fault) {
  if (outlasts_a_pass(fault)) return false;
  return fault.recovery == Recovery::reset || fault.action == Action::reboot || fault.action == Action::reset_gpu;
}

bool needs_a_person(const Finding& fault) {
  return outlasts_a_pass(fault) || fault.recovery == Recovery::reset ||
         (fault.onset == Onset::at_once && strength_of_cure(fault) > 0);
}

bool outranks_cure(const Finding& one, const Finding& other) {
  return one.status == Status::fail && other.status == Status::fail && !one.key.device.empty() &&
         before(one.key.device, "/") == before(other.key.device, "/") && strength_of_cure(other) > 0 &&
         strength_of_cure(one) > strength_of_cure(other);
}

}  // namespace accelvitals
