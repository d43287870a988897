#include "daemon/cli/commands.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/cli/run_once.hpp"

namespace accelvitals {

int run_inspect(const Arguments& arguments) {
  if (arguments.inspected_paths.empty() && !arguments.inspected_process)
    throw UsageError("inspect takes a PATH or --pid N");
  Arguments narrowed = arguments;
  narrowed.probes = {"inspect"};
  Session session(narrowed);
  ProbePlan plan = session.plans().front();
  plan.required = true;
  plan.settings["paths"] = arguments.inspected_paths;
  if (arguments.inspected_process) plan.settings["pid"] = {std::to_string(*arguments.inspected_process)};
  return print_report(run_once(session, {plan}), arguments);
}

}  // namespace accelvitals
