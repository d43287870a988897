#include "daemon/cli/commands.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/cli/progress.hpp"
#include "daemon/scheduling/probe_run.hpp"
#include "daemon/session.hpp"
#include "daemon/state/state_store.hpp"

namespace accelvitals {
namespace {

Records run_once(Session& session, const Memories& remembered) {
  Records records;
  std::size_t awaited = 0;
  for (const auto& plan : session.plans()) {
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
  return records;
}

}  // namespace

int run_check(const Arguments& arguments) {
  Session session(arguments);
  // This machine's daemon knows nothing about a node under --root.
  const bool reads_state = !arguments.root || !arguments.state_dir.empty();
  const Instant started = now();
  const Records records =
      run_once(session, reads_state ? peek_state(session.state_folder(), session.boot()).probes : Memories{});
  // Judged as of the start, so that a quick probe's result does not go stale while a slow one runs.
  return print_report(judge(session.evidence(records), started, wall_now()), arguments);
}

}  // namespace accelvitals
