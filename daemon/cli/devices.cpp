#include "daemon/cli/commands.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/cli/run_once.hpp"
#include "daemon/control/socket.hpp"
#include "daemon/state/state_store.hpp"
#include "exporters/device_table.hpp"
#include "exporters/json.hpp"

namespace accelvitals {
namespace {

std::optional<std::vector<Device>> devices_of_daemon(const Arguments& arguments) {
  // This machine's daemon knows nothing about a node under --root.
  if (arguments.root && arguments.state_dir.empty()) return std::nullopt;
  const std::string given = arguments.state_dir.empty() ? load_config(arguments.config).state_dir : arguments.state_dir;
  return control::ask(given.empty() ? find_state_folder() : given, {"devices"}, [] {}).devices;
}

std::vector<Device> devices_of_one_run(const Arguments& arguments) {
  Session session(arguments);
  Verdict verdict = session.verdict_from(session.borrow_daemon_state().verdict);
  return run_once(session, session.supervisor(), session.plans(), std::move(verdict)).report.devices;
}

}  // namespace

int run_devices(const Arguments& arguments) {
  auto devices = arguments.probes.empty() ? devices_of_daemon(arguments) : std::nullopt;
  if (!devices) devices = devices_of_one_run(arguments);
  print(arguments.format == Format::json ? to_json(*devices) : to_device_table(*devices));
  return 0;
}

}  // namespace accelvitals
