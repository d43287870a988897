#include "base/format.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/cli/run_once.hpp"
#include "daemon/state/state_store.hpp"

namespace accelvitals {

int run_check(const Arguments& arguments) {
  Session session(arguments);
  std::vector<ProbePlan> plans = session.plans();
  for (auto& plan : plans) {
    if (!arguments.deep_budget || plan.driver.empty()) continue;
    plan.settings["deep.budget"] = {text("{:.3f}", std::chrono::duration<double>(*arguments.deep_budget).count())};
    plan.timeout += *arguments.deep_budget;
  }
  // This machine's daemon knows nothing about a node under --root.
  const bool reads_state = !arguments.root || !arguments.state_dir.empty();
  const std::string given = session.given_state_folder();
  const SavedState saved =
      reads_state ? peek_state(given.empty() ? find_state_folder() : given, session.boot()) : SavedState{};
  session.supervisor().inherit(saved.stuck);
  return print_report(run_once(session, plans, saved.probes), arguments);
}

}  // namespace accelvitals
