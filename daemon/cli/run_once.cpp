#include "daemon/cli/run_once.hpp"

#include "daemon/cli/progress.hpp"
#include "daemon/scheduling/probe_run.hpp"

namespace accelvitals {

Report run_once(Session& session, const std::vector<ProbePlan>& plans, const Memories& remembered) {
  const Instant started = now();
  Records records;
  std::size_t awaited = 0;
  for (const auto& plan : plans) {
    const auto record = std::make_shared<ProbeRecord>(blank_record(plan));
    if (remembered.contains(plan.name)) record->memory = remembered.at(plan.name);
    records.push_back(record);
    ++awaited;
    start_run(session.supervisor(), plan, record->memory.state, [record, &awaited](RunResult result) {
      record->absorb(std::move(result), now(), wall_now());
      --awaited;
    });
  }
  const Progress progress(session.supervisor());
  session.supervisor().loop().run_until([&] { return awaited == 0 || session.interrupted(); });
  session.supervisor().shut_down();
  if (awaited != 0) throw std::runtime_error("interrupted");
  // Judged as of the start, so that a quick probe's result does not go stale while a slow one runs.
  return judge(session.evidence(records), started, wall_now());
}

}  // namespace accelvitals
