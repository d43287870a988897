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

Scheduler::Scheduler(Supervisor& supervisor, const std::optional<Pause>& pause, std::function<void()> changed)
    : supervisor_(&supervisor), changed_(std::move(changed)), random_(std::random_device()()) {
  if (!pause || pause->end <= now()) return;
  pause_ = pause;
  pause_timer_ = supervisor.loop().after(pause->end - now(), [this] { resume(); });
}

void Scheduler::follow(const std::vector<ProbePlan>& plans, const Memories& remembered) {
  const auto earlier = std::exchange(slots_, {});
  for (const auto& plan : plans) {
    const auto known = std::ranges::find_if(earlier, [&](const auto& slot) { return slot->plan.name == plan.name; });
    if (known != earlier.end()) {
      Slot& slot = *slots_.emplace_back(*known);
      if (slot.plan == plan) continue;
      slot.plan = plan;
      slot.gate = WakeGate(plan);
      amend(slot, [&](ProbeRecord& record) {
        const Duration promised = record.lifetime;
        apply_plan(plan, record);
        // A shorter interval does not make the last result stale.
        if (promised > record.lifetime) record.extend(promised - record.lifetime);
      });
    } else {
      auto record = std::make_shared<ProbeRecord>(record_for(plan, remembered));
      if (!record->is_fresh(now())) record->memory.result.reset();  // it is pending, not stale
      slots_.push_back(std::make_shared<Slot>(Slot{plan, record, WakeGate(plan)}));
    }
    recheck({plan.name});
  }
}

Records Scheduler::records() const {
  Records all;
  for (const auto& slot : slots_) all.push_back(slot->record);
  return all;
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
    const auto& result = slot->record->memory.result;
    // A probe of another driver may have a part that was held up.
    const bool was_held_up =
        result && std::ranges::count(result->findings, reasons::driver_hung.code, &Finding::reason) > 0;
    if (slot->plan.name == probe || (!driver.empty() && (slot->plan.driver == driver || was_held_up)))
      recheck({slot->plan.name});
  }
}

void Scheduler::clear(const Strings& probes, const std::string& device) {
  for (const auto& slot : slots_) {
    if (is_chosen(slot->plan, probes)) amend(*slot, [&](ProbeRecord& record) { record.memory.note_clear(device); });
  }
  recheck(probes);
  changed_();
}

bool Scheduler::is_rechecking() const {
  return std::ranges::any_of(slots_, [](const auto& slot) { return slot->asked || slot->answering; });
}

void Scheduler::pause(Duration length) {
  end_pause();
  const Instant at = now();
  pause_ = Pause{at + length, wall_now(), std::chrono::ceil<std::chrono::seconds>(wall_now() + length)};
  pause_timer_ = supervisor_->loop().after(length, [this] { resume(); });
  for (const auto& slot : slots_) {
    if (slot->record->is_fresh(at)) amend(*slot, [&](ProbeRecord& record) { record.extend(length); });
    arm(slot);
  }
  changed_();
}

void Scheduler::resume() {
  end_pause();
  recheck({});
  changed_();
}

void Scheduler::end_pause() {
  if (!pause_) return;
  const Duration unused = std::max(pause_->end - now(), 0ms);
  for (const auto& slot : slots_) amend(*slot, [&](ProbeRecord& record) { record.extend(-unused); });
  pause_.reset();
  pause_timer_.reset();
}

void Scheduler::amend(Slot& slot, const std::function<void(ProbeRecord&)>& change) {
  auto record = std::make_shared<ProbeRecord>(*slot.record);
  change(*record);
  slot.record = std::move(record);
}

void Scheduler::arm(const SharedSlot& slot) {
  slot->timer.reset();
  if (slot->running || pause_) return;
  const Duration delay = slot->asked ? 0ms : slot->gate.next_run(slot->due) - now();
  slot->timer = supervisor_->loop().after(delay, [this, weak = std::weak_ptr(slot)] { run(weak.lock()); });
}

void Scheduler::run(const SharedSlot& slot) {
  slot->running = true;
  slot->answering |= std::exchange(slot->asked, false);
  slot->gate.note_run(now());
  start_run(*supervisor_, slot->plan, slot->record->memory, records(),
            [this, weak = std::weak_ptr(slot), cleared = slot->record->memory.clears](RunResult result) {
              if (const auto still_planned = weak.lock()) on_result(still_planned, std::move(result), cleared);
            });
}

bool Scheduler::waits_for_upgrade(Slot& slot, const RunResult& result) {
  if (!result.could_not_begin) {
    slot.unable_since.reset();
    return false;
  }
  if (!slot.unable_since) slot.unable_since = now();
  const bool has_worked = slot.record->runs.all > slot.record->runs.unfinished;
  return has_worked && now() - *slot.unable_since < upgrade_time && slot.record->is_fresh(now() + 2 * retry_period) &&
         std::ranges::count(result.findings, Status::fail, &Finding::status) == 0;
}

void Scheduler::on_result(const SharedSlot& slot, RunResult result, const Strings& cleared) {
  slot->running = false;
  if (waits_for_upgrade(*slot, result)) {
    slot->due = now() + retry_period;
    arm(slot);
    return;
  }
  const auto earlier = slot->record;
  amend(*slot, [&](ProbeRecord& record) {
    if (result.main_finished) std::erase_if(record.memory.clears, [&](auto& each) { return is_among(each, cleared); });
    record.absorb(std::move(result), now(), wall_now());
    if (pause_) record.extend(pause_->end - now());
  });
  // Jitter keeps a fleet that started together from asking its subnet manager together.
  const double share = std::uniform_real_distribution(0.9, 1.1)(random_);
  slot->due = now() + std::chrono::duration_cast<Duration>(slot->plan.interval * share);
  arm(slot);
  tell_others(*slot, *earlier, std::exchange(slot->answering, false));
  changed_();
}

void Scheduler::tell_others(const Slot& finished, const ProbeRecord& earlier, bool was_recheck) {
  const ProbeRecord& latest = *finished.record;
  const bool is_news = earlier.runs.all > 0 && latest.differs_from(earlier);
  const Records all = records();
  for (const auto& slot : slots_) {
    if (slot.get() == &finished) continue;
    const bool may_recover =
        (slot->running || slot->record->has_problem()) && !followed_passes(slot->plan, {finished.record}).empty();
    // Probes that follow each other must not ask each other without end.
    if (may_recover && was_recheck && finished.plan.follows.empty()) {
      slot->asked = true;
    } else if (may_recover || (is_news && is_among(latest.name, foundations_of(slot->plan.name, all)))) {
      slot->gate.note(WakeGate::other_result, now());
    } else {
      continue;
    }
    arm(slot);
  }
}

}  // namespace accelvitals
