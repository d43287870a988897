#include "daemon/scheduling/probe_run.hpp"

#include "base/format.hpp"
#include "daemon/protocol/wire.hpp"
#include "daemon/supervision/mishap.hpp"
#include "daemon/supervision/supervisor.hpp"

namespace accelvitals {
namespace {

/// A hang is not tried again: that would only leave a second process stuck.
bool wants_second_attempt(const WorkerResult& worker) {
  if (!worker.output.retry_on_failure) return false;
  if (worker.ending == WorkerResult::Ending::died) return true;
  return worker.ending == WorkerResult::Ending::finished &&
         std::ranges::count(worker.output.findings, Status::fail, &Finding::status) != 0;
}

bool could_not_begin(const WorkerResult& worker) {
  using Ending = WorkerResult::Ending;
  return worker.output.refused ||
         (!worker.output.greeted && is_among(worker.ending, std::vector{Ending::died, Ending::misbehaved}));
}

/// One failed MIG instance or port subject is enough to withhold a device's pass.
Strings devices_that_passed(const LastResult& result, std::string_view check) {
  std::map<std::string, Status> worst;
  for (const auto& finding : result.findings) {
    if (finding.key.check != check || finding.key.device.empty()) continue;
    Status& status = worst.try_emplace(finding.key.device, Status::skip).first->second;
    status = std::max(status, finding.status);
  }
  Strings devices;
  for (const auto& [device, status] : worst) {
    if (status == Status::pass) devices.push_back(device);
  }
  return devices;
}

class ProbeRun : public std::enable_shared_from_this<ProbeRun> {
 public:
  ProbeRun(Supervisor& supervisor, ProbePlan plan, std::string state, std::function<void(RunResult)> done)
      : supervisor_(&supervisor), plan_(std::move(plan)), state_(std::move(state)), done_(std::move(done)) {}

  void add(const Part& part) {
    findings_.emplace_back();
    ++awaited_;
    submit(part, findings_.size() - 1, true);
  }

 private:
  void submit(const Part& part, std::size_t index, bool first_attempt) {
    Supervisor::Job job{plan_.name, {}, plan_.timeout, {}};
    job.request.plugin = plan_.plugin;
    job.request.command = plan_.command;
    job.request.driver = part.driver.empty() ? plan_.driver : part.driver;
    job.request.settings = plan_.settings;
    job.request.state = state_;
    job.request.part = part.name;
    job.done = [run = shared_from_this(), part, index, first_attempt](WorkerResult result) {
      if (first_attempt && wants_second_attempt(result)) return run->submit(part, index, false);
      run->collect(index, std::move(result));
    };
    supervisor_->submit(std::move(job));
  }
  void collect(std::size_t index, WorkerResult worker) {
    const auto mishap = judge_mishap(worker, plan_.name, plan_.timeout);
    WorkerOutput& output = worker.output;
    findings_[index] = std::move(output.findings);
    if (result_.metrics.size() < metric_limit) append(result_.metrics, std::move(output.metrics));
    if (output.hardware) result_.hardware = output.hardware;
    if (mishap) {
      findings_[index].push_back(*mishap);
      result_.complete = false;
      result_.could_not_begin |= could_not_begin(worker);
    } else if (index == 0) {
      result_.main_finished = true;
      result_.state = std::move(output.state);
      for (const auto& part : output.parts) add(part);
    }
    if (--awaited_ > 0) return;
    for (auto& findings : findings_) append(result_.findings, std::move(findings));
    result_.duration = now() - started_;
    done_(std::move(result_));
  }

  Supervisor* supervisor_;
  ProbePlan plan_;
  std::string state_;
  std::function<void(RunResult)> done_;
  Instant started_ = now();
  std::size_t awaited_ = 0;
  std::vector<Findings> findings_;  ///< By worker, so that their order does not depend on timing.
  RunResult result_;
};

}  // namespace

void start_run(Supervisor& supervisor, ProbePlan plan, const ProbeMemory& memory, const Records& others,
               std::function<void(RunResult)> done) {
  plan.settings.merge(followed_passes(plan, others));
  if (!memory.clears.empty()) plan.settings["clear"] = memory.clears;
  std::make_shared<ProbeRun>(supervisor, std::move(plan), memory.state, std::move(done))->add({});
}

Settings followed_passes(const ProbePlan& plan, const Records& others) {
  Settings settings;
  for (const auto& followed : plan.follows) {
    for (const auto& record : others) {
      const auto& result = record->memory.result;
      if (!result || record->name != before(followed, ".")) continue;
      const Instant began = result->finished_at - result->duration;
      for (const auto& device : devices_that_passed(*result, after(followed, ".")))
        settings["passed." + followed].push_back(text("{} {}", device, began.time_since_epoch().count()));
    }
  }
  return settings;
}

void apply_plan(const ProbePlan& plan, ProbeRecord& record) {
  record.name = plan.name;
  record.required = plan.required;
  record.builds_on = plan.builds_on;
  record.lifetime = 2 * (plan.interval + plan.timeout);
}

ProbeRecord record_for(const ProbePlan& plan, const Memories& remembered) {
  ProbeRecord record;
  apply_plan(plan, record);
  if (remembered.contains(plan.name)) record.memory = remembered.at(plan.name);
  return record;
}

}  // namespace accelvitals
