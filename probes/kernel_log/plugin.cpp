// The kernel_log probe: reads on from its cursor, and holds what it found until there is cause to let go.
#include "base/format.hpp"
#include "kernel_log/gather/gather.hpp"
#include "kernel_log/json.hpp"
#include "kernel_log/judge/catalogue.hpp"
#include "kernel_log/judge/judge.hpp"
#include "kernel_log/judge/signs.hpp"
#include "support/stages.hpp"

namespace accelvitals::kernel_log {
namespace {

Options options_of(const Run& run) {
  Options options{.rdma_ports = rdma::PortFilter::of(run, "rdma."),
                  .rdma_link_ports = rdma::PortFilter::of(run, "rdma_link."),
                  .expected_ports = rdma::expected_ports(run)};
  for (const auto& [name, severity] :
       {std::pair{"ignore", Severity::harmless}, {"warn", Severity::watch}, {"fail", Severity::reset}}) {
    for (const auto& value : run.settings(name)) {
      const auto code = parse_code(value);
      if (!code) {
        options.mistakes.push_back(
            text("'{}' takes codes such as 109 or sxid20034, not '{}'", name, printable(value, 60)));
      } else if (options.classes.try_emplace(*code, severity).first->second != severity) {
        options.mistakes.push_back(text("'{}' repeats {}, which has a class already", name, printable(value, 60)));
      }
    }
  }
  for (const auto& [name, time] : {std::pair{"warn_for", &options.warn_for},
                                   {"old_after", &options.old_after},
                                   {"quiet_time", &options.quiet_time}}) {
    const auto value = run.setting(name);
    if (!value) continue;
    const auto duration = parse_duration(*value);
    *time = duration.value_or(*time);
    if (!duration)
      options.mistakes.push_back(text("'{}' takes a time such as 12h, not '{}'", name, printable(*value, 60)));
  }
  return options;
}

void run_kernel_log(const Run& run) {
  const Options options = options_of(run);
  run_stages<Facts, Ledger>(run,
                            {.gather = [&](const Gathering& gathering, const Ledger& earlier,
                                           Facts& facts) { gather(gathering, options, earlier, facts); },
                             .judge = [&](const Facts& facts, Ledger& ledger,
                                          const Context& context) { return judge(facts, options, ledger, context); },
                             .migrate = migrate});
}

}  // namespace
}  // namespace accelvitals::kernel_log

const av_probe* accelvitals_probe() {
  using namespace accelvitals;
  return export_probe({.name = "kernel_log",
                       .builds_on = "driver",
                       .wake_on = AV_EVENT_KERNEL_LOG,
                       .options = {{"fail", AV_OPTION_LIST, nullptr, nullptr},
                                   {"warn", AV_OPTION_LIST, nullptr, nullptr},
                                   {"ignore", AV_OPTION_LIST, nullptr, nullptr},
                                   {"warn_for", AV_OPTION_TEXT, nullptr, nullptr},
                                   {"old_after", AV_OPTION_DURATION, nullptr, nullptr},
                                   {"quiet_time", AV_OPTION_DURATION, nullptr, nullptr}},
                       .run = kernel_log::run_kernel_log,
                       .explain = kernel_log::explain_code,
                       // rdma_link is followed for its `include` and `exclude`.
                       .follows = "cuda.kernel gpu.recovery_action rdma.qp_loopback rdma_link.state",
                       .log_words = kernel_log::log_words,
                       .can_replay = true});
}
