#include <thread>

#include "base/format.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/http/client.hpp"
#include "daemon/reasons.hpp"
#include "daemon/session.hpp"
#include "exporters/json.hpp"
#include "report/names.hpp"

namespace accelvitals {
namespace {

constexpr Duration answer_time = std::chrono::seconds(3);
constexpr Duration poll_period{250};

Report fetch_report(const Address& daemon, const Strings& probes) {
  std::string problem;
  try {
    const auto reply =
        http::get(daemon, probes.empty() ? "/health" : "/health?probe=" + join(probes, ","), answer_time);
    if (reply.code == 404 && !probes.empty()) throw UsageError(printable(trim(reply.body), 500));
    problem = "what answers there is not accelvitals";
    return report_from_json(reply.body);
  } catch (const UsageError&) {
    throw;
  } catch (const std::exception& error) {
    if (problem.empty()) problem = error.what();
  }
  return report_of(
      node_name(""),
      found(reasons::daemon_unreachable, {"daemon"}, text("No daemon answers at {}: {}.", daemon.str(), problem),
            "Start it with `systemctl start accelvitals`, name its address with --listen, or run `accelvitals check`, "
            "which needs no daemon."),
      wall_now());
}

}  // namespace

int run_status(const Arguments& arguments) {
  for (const auto& name : arguments.probes) {
    if (!is_name(name, "-")) throw UsageError(text("'{}' is not a probe's name", printable(name, 60)));
  }
  const Address daemon = (arguments.listen ? *arguments.listen : load_config(arguments.config).listen).for_client();
  const Instant deadline = now() + arguments.wait;
  Report report = fetch_report(daemon, arguments.probes);
  for (std::string said; !report.is_fit() && now() < deadline; report = fetch_report(daemon, arguments.probes)) {
    if (std::exchange(said, report.summary) != report.summary) complain("waiting: " + said);
    std::this_thread::sleep_for(poll_period);
  }
  // Only the daemon has the measurements.
  if (arguments.format == Format::prometheus && !report.probes.empty() && arguments.probes.empty()) {
    print(http::get(daemon, "/metrics", answer_time).body);
    return exit_code(report.status, arguments.format);
  }
  return print_report(report, arguments);
}

}  // namespace accelvitals
