#include "base/format.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/control/socket.hpp"
#include "daemon/state/state_store.hpp"

namespace accelvitals {

int run_control(const Arguments& arguments) {
  control::Request request = arguments.request;
  request.probes = arguments.probes;
  // With --state-dir the config is not needed, so a broken one is no obstacle.
  const std::string given = arguments.state_dir.empty() ? load_config(arguments.config).state_dir : arguments.state_dir;
  const control::Answer answer = control::ask(given.empty() ? find_state_folder() : given, request,
                                              [] { complain("waiting for the probes to finish"); });
  if (arguments.format == Format::json) {
    print(control::encode(answer) + "\n");
  } else if (answer.outcome == control::Outcome::done) {
    print(answer.message + "\n");
    for (const Acceptance& each : answer.acceptances.value_or(std::vector<Acceptance>{})) {
      print(text("{}\n", trim(text("{:<14} {:<22} until {}  {}", each.device.empty() ? whole_node : each.device,
                                   each.reason, time_text(each.until), each.note))));
    }
  } else {
    complain(answer.message);
  }
  return static_cast<int>(answer.outcome);
}

}  // namespace accelvitals
