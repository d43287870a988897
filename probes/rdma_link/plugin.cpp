// The rdma_link probe: port state, rate and error counters. It opens no device.
#include "node/stages/interests.hpp"
#include "node/stages/stages.hpp"
#include "rdma_link/gather/gather.hpp"
#include "rdma_link/json.hpp"
#include "rdma_link/judge/counters.hpp"
#include "rdma_link/judge/judge.hpp"

namespace accelvitals::rdma_link {
namespace {

Options options_of(const Run& run) {
  Options options{.filter = PortFilter::of(run),
                  .expected = {expected_ports(run), parse_decimal(run.setting("expect.rdma_rate_gbps").value_or("")),
                               parse_integer(run.setting("mtu").value_or("")), run.settings("expect.rdma_firmware")}};
  options.window = parse_duration(run.setting("window").value_or("")).value_or(options.window);
  for (const CounterRule& rule : counter_rules()) {
    options.limits.push_back(
        parse_decimal(rule.is_judged() ? run.setting(rule.option).value_or(rule.limit) : rule.limit).value());
  }
  return options;
}

void run_rdma_link(const Run& run) {
  const Options options = options_of(run);
  run_stages<Facts, State>(run, {.gather = [&](const Gathering& gathering, const State& earlier,
                                               Facts& facts) { gather(gathering, options, earlier, facts); },
                                 .judge = [&](const Facts& facts, State& state,
                                              const Context& context) { return judge(facts, options, state, context); },
                                 .migrate = migrate});
}

std::vector<av_option> declared_options() {
  std::vector<av_option> all{{"include", AV_OPTION_LIST, nullptr, nullptr},
                             {"exclude", AV_OPTION_LIST, nullptr, nullptr},
                             {"mtu", AV_OPTION_CHOICE, "256 512 1024 2048 4096", nullptr},
                             {"window", AV_OPTION_DURATION, nullptr, nullptr}};
  for (const CounterRule& rule : counter_rules()) {
    if (rule.is_judged()) all.push_back({rule.option, AV_OPTION_NUMBER, nullptr, rule.limit});
  }
  return all;
}

}  // namespace
}  // namespace accelvitals::rdma_link

const av_probe* accelvitals_probe() {
  using namespace accelvitals;
  return export_probe({.name = "rdma_link",
                       .interval = std::chrono::minutes(1),
                       .timeout = std::chrono::seconds(20),
                       .builds_on = "rdma",
                       .wake_on = AV_EVENT_DEVICE | AV_EVENT_LINK | AV_EVENT_KERNEL_LOG,
                       .interests = interests::of_rdma(),
                       .options = rdma_link::declared_options(),
                       .run = rdma_link::run_rdma_link,
                       .log_words = "mlx5_core",
                       .can_replay = true,
                       .check_options = rdma::PortFilter::check});
}
