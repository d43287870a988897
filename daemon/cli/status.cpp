#include <thread>

#include "base/format.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/fleet/fetch.hpp"
#include "daemon/fleet/host.hpp"
#include "daemon/reasons.hpp"
#include "daemon/session.hpp"
#include "exporters/json.hpp"
#include "report/names.hpp"

namespace accelvitals {
namespace {

constexpr fleet::FetchLimits answer_limits{.timeout = std::chrono::seconds(3), .megabytes = 64};
constexpr Duration poll_period{250};

fleet::Host daemon_to_ask(const Arguments& arguments) {
  const std::string& given = arguments.daemon_host;
  const auto address = given.empty() ? load_config(arguments.config).listen : Address::parse(given);
  if (address) {
    const Address reachable = address->for_client();
    return {reachable.str(), reachable.host, reachable.port};
  }
  try {
    return fleet::Host::parse(given, load_config(arguments.config).listen.port);
  } catch (const std::invalid_argument& error) {
    throw UsageError(text("--listen: {}", error.what()));
  }
}

Report no_report(const std::string& message, const std::string& fix) {
  return report_of(node_name(""), found(reasons::daemon_unreachable, {"daemon"}, message, fix), wall_now());
}

Report fetch_report(const fleet::Host& daemon, const Strings& probes) {
  fleet::Fetched reply;
  try {
    reply = fleet::fetch(daemon.url(probes.empty() ? "/health" : "/health?probe=" + join(probes, ",")), answer_limits);
  } catch (const std::runtime_error& error) {
    return no_report(text("The daemon was not asked: {}.", error.what()),
                     "Install libcurl, or run `accelvitals check`, which does not need it.");
  }
  if (reply.problem.empty()) {
    if (reply.code == 404 && !probes.empty()) throw UsageError(printable(trim(reply.body), 500));
    try {
      return report_from_json(reply.body);
    } catch (const std::exception&) {
      reply.problem = "what answers there is not accelvitals";
    }
  }
  return no_report(text("No daemon answers at {}: {}.", daemon.given, reply.problem),
                   "Start it with `systemctl start accelvitals`, name its address with --listen, or run "
                   "`accelvitals check`, which needs no daemon.");
}

}  // namespace

int run_status(const Arguments& arguments) {
  for (const auto& name : arguments.probes) {
    if (!is_name(name, "-")) throw UsageError(text("'{}' is not a probe's name", printable(name, 60)));
  }
  const fleet::Host daemon = daemon_to_ask(arguments);
  const Instant deadline = now() + arguments.wait;
  Report report = fetch_report(daemon, arguments.probes);
  for (std::string said; !report.is_fit() && now() < deadline; report = fetch_report(daemon, arguments.probes)) {
    if (std::exchange(said, report.summary) != report.summary) complain("waiting: " + said);
    std::this_thread::sleep_for(poll_period);
  }
  // Only the daemon has the measurements.
  if (arguments.format == Format::prometheus && !report.probes.empty() && arguments.probes.empty()) {
    const auto metrics = fleet::fetch(daemon.url("/metrics"), answer_limits);
    if (!metrics.problem.empty())
      throw std::runtime_error(text("no metrics from {}: {}", daemon.given, metrics.problem));
    print(metrics.body);
    return exit_code(report.status, arguments.format);
  }
  return print_report(report, arguments);
}

}  // namespace accelvitals
