#include "daemon/scheduling/scheduler.hpp"

#include "daemon/supervision/supervisor.hpp"

namespace accelvitals {

Scheduler::Scheduler(Supervisor& supervisor, const std::vector<ProbePlan>& plans, const Memories& remembered,
                     std::function<void()> changed)
    : supervisor_(&supervisor), changed_(std::move(changed)), random_(std::random_device()()) {
  for (const auto& plan : plans) {
    auto record = std::make_shared<ProbeRecord>(blank_record(plan));
    if (remembered.contains(plan.name)) record->memory = remembered.at(plan.name);
    schedule(*slots_.emplace_back(std::make_unique<Slot>(Slot{plan, record, {}})), Duration(0));
  }
  supervisor.on_release = [this](const std::string& driver, const std::string& probe) {
    for (const auto& slot : slots_) {
      if (driver.empty() ? slot->plan.name == probe : slot->plan.driver == driver) schedule(*slot, Duration(0));
    }
  };
}

Records Scheduler::records() const {
  Records all;
  for (const auto& slot : slots_) all.push_back(slot->record);
  return all;
}

void Scheduler::schedule(Slot& slot, Duration delay) {
  slot.timer = supervisor_->loop().after(delay, [this, &slot] { run(slot); });
}

void Scheduler::run(Slot& slot) {
  if (std::exchange(slot.running, true)) return;
  start_run(*supervisor_, slot.plan, slot.record->memory.state,
            [this, &slot](RunResult result) { on_result(slot, std::move(result)); });
}

void Scheduler::on_result(Slot& slot, RunResult result) {
  slot.running = false;
  auto record = std::make_shared<ProbeRecord>(*slot.record);
  record->absorb(std::move(result), now(), wall_now());
  slot.record = std::move(record);
  // Jitter keeps a fleet that started together from asking its subnet manager together.
  const double share = std::uniform_real_distribution(0.9, 1.1)(random_);
  schedule(slot, std::chrono::duration_cast<Duration>(slot.plan.interval * share));
  changed_();
}

}  // namespace accelvitals
