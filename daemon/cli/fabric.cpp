#include "base/format.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/hand_over.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/cli/roster.hpp"
#include "daemon/cli/run_once.hpp"
#include "daemon/machine.hpp"
#include "daemon/secret_file.hpp"

namespace accelvitals {
namespace {

constexpr std::size_t shortest_token = 16;
constexpr std::size_t longest_token = 4096;
/// Each stage has a deadline of its own. This is only the last resort.
constexpr Duration longest_test = std::chrono::hours(24);

/// In hex, since the file may hold any bytes. What editors add around a line is no part of it.
std::string token_in(const std::string& path) {
  const std::string content = read_secret_file(path);
  const std::string_view token = trim(without_bom(content));
  if (token.size() < shortest_token || token.size() > longest_token) {
    throw UsageError(text("{}: a token has from {} to {} bytes; make one with `openssl rand -hex 32`", printable(path),
                          shortest_token, longest_token));
  }
  std::string hex;
  for (const char byte : token) hex += text("{:02x}", static_cast<unsigned>(static_cast<unsigned char>(byte)));
  return hex;
}

Settings settings_of(const Roster& roster, const FabricFlags& flags) {
  Settings settings{{"hosts", roster.hosts},
                    {"rank", {std::to_string(roster.rank)}},
                    {"name", {roster.name}},
                    {"coordinator", {roster.coordinator}},
                    {"port", {std::to_string(flags.port)}},
                    {"wait_ms", {std::to_string(flags.wait.count())}}};
  if (!flags.token_file.empty()) {
    settings["token"] = {token_in(flags.token_file)};
  } else if (!roster.is_under_slurm) {
    throw UsageError("give --token-file with a secret that all nodes share; make one with `openssl rand -hex 32`");
  }
  if (flags.uses_gpu) settings["gpu"] = {"yes"};
  if (flags.all_pairs) settings["all_pairs"] = {"yes"};
  if (flags.force) settings["force"] = {"yes"};
  return settings;
}

}  // namespace

int run_fabric(const Arguments& arguments) {
  const Roster roster = roster_of(arguments, node_name(""));
  if (roster.is_extra_task) return 0;
  Settings settings = settings_of(roster, arguments.fabric);
  Arguments own = arguments;
  own.probes = {"fabric"};
  Session session(own);
  ProbePlan plan = session.plans().front();
  plan.on_demand = false;
  plan.load_time = longest_test;
  plan.settings.merge(settings);
  // Only for its stuck workers and its pause. What that daemon holds is no result of this test.
  session.borrow_daemon_state();
  HandOver hand_over(session.daemon_folder(), [&](const Finding& finding) {
    return finding.condition == Condition::deep && finding.key.subject == roster.name;
  });
  SingleRun run = run_once(session, session.supervisor(), {plan}, session.verdict_from({}), hand_over);
  hand_over.add_results(run.verdict.records());
  // The first node's headline must not read as if that node were the sick one.
  if (roster.rank == 0 && arguments.format == Format::text) run.report.node = counted(roster.hosts.size(), "node");
  return print_report(run.report, arguments);
}

}  // namespace accelvitals
