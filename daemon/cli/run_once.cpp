#include "daemon/cli/run_once.hpp"

#include "daemon/cli/progress.hpp"
#include "daemon/scheduling/probe_run.hpp"

namespace accelvitals {

Report run_once(Session& session, const std::vector<ProbePlan>& plans, const Memories& remembered) {
  const Instant started = now();
  Records records;
  for (const auto& plan : plans) records.push_back(std::make_shared<ProbeRecord>(record_for(plan, remembered)));
  std::size_t awaited = 0;
  const auto run = [&](std::size_t index) {
    ++awaited;
    start_run(session.supervisor(), plans[index], records[index]->memory, records, [&, index](RunResult result) {
      auto record = std::make_shared<ProbeRecord>(*records[index]);
      record->absorb(std::move(result), now(), wall_now());
      records[index] = std::move(record);
      --awaited;
    });
  };
  const auto wait = [&] {
    session.supervisor().loop().run_until([&] { return awaited == 0 || session.interrupted(); });
  };

  const Progress progress(session.supervisor());
  for (std::size_t index = 0; index < plans.size(); ++index) run(index);
  wait();
  // What the other probes have just shown to work may end a held fault.
  for (std::size_t index = 0; index < plans.size(); ++index) {
    if (records[index]->has_problem() && !followed_passes(plans[index], records).empty()) run(index);
  }
  wait();
  session.supervisor().shut_down();
  if (awaited != 0) throw std::runtime_error("interrupted");
  // Judged as of the start, so that a quick probe's result does not go stale while a slow one runs.
  return judge(session.evidence(records), started, wall_now());
}

}  // namespace accelvitals
