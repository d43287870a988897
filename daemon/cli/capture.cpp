#include "base/format.hpp"
#include "daemon/capture/anonymize.hpp"
#include "daemon/capture/capture_file.hpp"
#include "daemon/capture/captured_config.hpp"
#include "daemon/capture/recording.hpp"
#include "daemon/cli/check.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/output.hpp"
#include "exporters/json.hpp"
#include "report/names.hpp"

namespace accelvitals {

int run_capture(const Arguments& arguments) {
  Session session(arguments);
  CaptureFile file(arguments.capture_file);
  Capture capture{.node = node_name(session.supervisor().root()),
                  .moment = Moment::now(),
                  .config = captured_config(session.config()),
                  .only = arguments.probes,
                  .deep_budget = arguments.deep_budget,
                  .load_time = arguments.load_time,
                  .saved = session.borrow_daemon_state()};
  for (const Plugin& plugin : session.plugins()) {
    if (!plugin.is_built_in && is_name(plugin.name, "-")) capture.outside_plugins[plugin.name] = plugin.description;
  }
  Recorder recorder(session.supervisor(), capture);
  // On a large node, each watch of a load adds up to 500 KB to the file.
  constexpr int most_watches = 15;
  const CheckOutcome outcome = check_node(session, recorder, arguments, capture.saved.verdict,
                                          arguments.load_time.value_or(Duration(0)) / most_watches);
  if (!outcome.stopped_by.empty()) throw std::runtime_error(outcome.stopped_by);
  const Report& report = outcome.report;
  capture.report = Json::parse(to_json(report));
  file.write(arguments.anonymize ? anonymized(capture_json(capture)) : capture_json(capture));
  complain(text("wrote {}. The node's status is {}: {}", printable(arguments.capture_file), name_of(report.status),
                report.summary));
  return 0;
}

}  // namespace accelvitals
