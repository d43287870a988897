#include "daemon/cli/replay.hpp"

#include "base/format.hpp"
#include "daemon/capture/capture_file.hpp"
#include "daemon/capture/captured_config.hpp"
#include "daemon/capture/recording.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/output.hpp"

namespace accelvitals {

SingleRun replay(const Capture& capture, const Arguments& arguments) {
  std::vector<Plugin> outside;
  outside.reserve(capture.outside_plugins.size());
  for (const auto& [name, description] : capture.outside_plugins) outside.push_back({name, "", description});
  Arguments effective = arguments;
  effective.root = "";  // so that the caller's environment is not taken for the node's
  if (effective.probes.empty()) effective.probes = capture.only;
  const std::string file = printable(arguments.capture_file);
  Session session(effective,
                  arguments.config.empty() ? replayed_config(capture.config, file) : load_config(arguments.config),
                  outside);

  std::vector<ProbePlan> plans;
  for (const ProbePlan& plan : session.plans()) {
    if (plan.on_demand ||
        std::ranges::any_of(capture.workers, [&](const auto& worker) { return worker.first.probe == plan.name; })) {
      plans.push_back(plan);
    } else if (is_among(plan.name, arguments.probes)) {
      throw UsageError(text("{}: the {} probe did not run for this capture", file, plan.name));
    } else {
      complain(text("the {} probe did not run for this capture, so it is left out", plan.name));
    }
  }
  Replayer replayer(session.supervisor(), session.plugins(), capture);
  return run_once(session, replayer, plans, {capture.node, session.rules(), capture.saved.verdict, capture.moment});
}

int run_replay(const Arguments& arguments) {
  return print_report(replay(read_capture(arguments.capture_file), arguments).report, arguments);
}

}  // namespace accelvitals
