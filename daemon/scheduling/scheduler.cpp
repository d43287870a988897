#include "daemon/scheduling/scheduler.hpp"

#include "daemon/reasons.hpp"
#include "daemon/supervision/supervisor.hpp"
#include "daemon/verdict/consequences.hpp"

namespace accelvitals {
namespace {

using namespace std::chrono_literals;

/// A package manager replaces the worker, the plugins and scripts one by one.
constexpr Duration upgrade_time = 10s;
constexpr Duration retry_period = 500ms;

bool is_chosen(const ProbePlan& plan, const Strings& probes) { return probes.empty() || is_among(plan.name, probes); }

}  // namespace

Scheduler::Scheduler(Supervisor& supervisor, Verdict& verdict, Listener listener)
    : supervisor_(&supervisor), verdict_(&verdict), listener_(std::move(listener)), random_(std::random_device()()) {
  follow_pause();
}

void Scheduler::follow(const std::vector<ProbePlan>& plans) {
  verdict_->plan(traits_of(plans), now());
  const auto earlier = std::exchange(slots_, {});
  for (const auto& plan : plans) {
    if (plan.on_demand) continue;
    const auto known = std::ranges::find_if(earlier, [&](const auto& slot) { return slot->plan.name == plan.name; });
    if (known == earlier.end()) {
      slots_.push_back(std::make_shared<Slot>(Slot{plan, WakeGate(plan)}));
    } else {
      Slot& slot = *slots_.emplace_back(*known);
      if (slot.plan == plan) continue;
      slot.plan = plan;
      slot.gate = WakeGate(plan);
    }
    recheck({plan.name});
  }
}

void Scheduler::follow_pause() {
  pause_timer_.reset();
  const auto& pause = verdict_->paused();
  if (!pause) return recheck({});
  pause_timer_ = supervisor_->loop().after(pause->end - now(), [this] {
    verdict_->resume(now());
    follow_pause();
    listener_.changed();
  });
  for (const auto& slot : slots_) arm(slot);
}

void Scheduler::wake(std::uint32_t events) {
  for (const auto& slot : slots_) {
    slot->gate.note(events & slot->plan.wake_on, now());
    arm(slot);
  }
}

void Scheduler::recheck(const Strings& probes) {
  for (const auto& slot : slots_) {
    slot->asked |= is_chosen(slot->plan, probes);
    arm(slot);
  }
}

void Scheduler::release(const std::string& driver, const std::string& probe) {
  for (const auto& slot : slots_) {
    const auto& result = verdict_->record(slot->plan.name)->saved.result;
    // A probe of another driver may have a part that was held up.
    const bool was_held_up =
        result && std::ranges::count(result->findings, reasons::driver_hung.code, &Finding::reason) > 0;
    if (slot->plan.name == probe || (!driver.empty() && (slot->plan.driver == driver || was_held_up)))
      recheck({slot->plan.name});
  }
}

bool Scheduler::is_rechecking() const {
  return std::ranges::any_of(slots_,
                             [&](const auto& slot) { return slot->answering || (slot->asked && may_run(*slot)); });
}

bool Scheduler::may_run(const Slot& slot) const { return !verdict_->paused() || slot.plan.runs_in_pause; }

void Scheduler::arm(const SharedSlot& slot) {
  slot->timer.reset();
  if (slot->running || !may_run(*slot)) return;
  const Duration delay = slot->asked ? 0ms : slot->gate.next_run(slot->due) - now();
  slot->timer = supervisor_->loop().after(delay, [this, weak = std::weak_ptr(slot)] { run(weak.lock()); });
}

void Scheduler::run(const SharedSlot& slot) {
  slot->running = true;
  slot->answering |= std::exchange(slot->asked, false);
  slot->gate.note_run(now());
  const std::weak_ptr weak(slot);
  const auto found = [this, weak](const Finding& failure, const std::vector<Card>& cards) {
    const auto still_planned = weak.lock();
    if (!still_planned) return;
    verdict_->absorb_test(still_planned->plan.name, {{failure}}, cards, Moment::now());
    listener_.changed();
  };
  const auto done = [this, weak](RunResult result) {
    if (const auto still_planned = weak.lock()) on_result(still_planned, std::move(result));
  };
  start_run(*supervisor_, slot->plan, *verdict_, {found, done});
}

bool Scheduler::waits_for_upgrade(Slot& slot, const RunResult& result) const {
  if (!result.could_not_begin) {
    slot.unable_since.reset();
    return false;
  }
  if (!slot.unable_since) slot.unable_since = now();
  const auto record = verdict_->record(slot.plan.name);
  return now() - *slot.unable_since < upgrade_time && record->is_fresh(now() + 2 * retry_period) &&
         std::ranges::count(record->saved.result->findings, Status::unknown, &Finding::status) == 0 &&
         std::ranges::count(result.findings, Status::fail, &Finding::status) == 0;
}

void Scheduler::on_result(const SharedSlot& slot, RunResult result) {
  slot->running = false;
  if (verdict_->is_outdated(slot->plan.name, result)) {
    slot->asked = true;
    slot->answering = false;
    return arm(slot);
  }
  if (result.has_loaded) listener_.plugin_loaded();
  if (waits_for_upgrade(*slot, result)) {
    slot->due = now() + retry_period;
    arm(slot);
    return;
  }
  const std::string& name = slot->plan.name;
  listener_.ran(name, result);
  const auto earlier = verdict_->record(name);
  verdict_->absorb(name, std::move(result), Moment::now());
  // Jitter keeps a fleet that started together from asking its subnet manager together.
  const double share = std::uniform_real_distribution(0.9, 1.1)(random_);
  const auto usual = std::chrono::duration_cast<Duration>(slot->plan.interval * share);
  const Duration retry = verdict_->retry_delay(name, Moment::now()).value_or(2 * usual);
  slot->due = now() + std::min(usual, std::chrono::duration_cast<Duration>(retry * (share - 0.1)));
  arm(slot);
  tell_others(*slot, *earlier, std::exchange(slot->answering, false));
  listener_.changed();
}

void Scheduler::tell_others(const Slot& finished, const ProbeRecord& earlier, bool was_recheck) {
  const auto latest = verdict_->record(finished.plan.name);
  const bool is_news = earlier.runs.all > 0 && latest->differs_from(earlier);
  for (const auto& slot : slots_) {
    if (slot.get() == &finished) continue;
    const bool may_recover = (slot->running || verdict_->record(slot->plan.name)->has_problem()) &&
                             !followed_outcomes(slot->plan, {latest}).empty();
    // Probes that follow each other must not ask each other without end.
    if (may_recover && was_recheck && finished.plan.follows.empty()) {
      slot->asked = true;
    } else if (may_recover ||
               (is_news && is_among(latest->name, foundations_of(slot->plan.name, verdict_->records())))) {
      slot->gate.note(WakeGate::other_result, now());
    } else {
      continue;
    }
    arm(slot);
  }
}

}  // namespace accelvitals
