// The rdma_link probe: port state, rate and error counters, from sysfs alone.
#include "rdma_link/cabling.hpp"
#include "rdma_link/metrics.hpp"
#include "rdma_link/siblings.hpp"
#include "rdma_link/state.hpp"
#include "support/hardware.hpp"

namespace accelvitals::rdma {
namespace {

void watch_ports(const Run& run, const NodeFiles& files, const Roster& roster) {
  const Limits limits = Limits::of(run);
  const Adapter* last = nullptr;
  for (const Link& link : roster.links) {
    if (!link.was_seen_active()) continue;
    const auto readings = take_readings(files, *link.port, *link.memory, limits, now());
    run.report(judge_counters(*link.port, *link.memory, readings, limits));
    measure_counters(run, *link.port, readings);
    if (!link.port->is_active()) continue;
    if (const auto bond = judge_bond(files, *link.port)) run.report(*bond);
    if (std::exchange(last, link.adapter) == link.adapter) continue;
    if (const auto pcie = judge_pcie(files, *link.adapter)) run.report(*pcie);
  }
}

/// The links of an adapter that has just come need time to train.
void note_arrivals(const Run& run, const std::vector<Adapter>& adapters, Memory& memory) {
  Strings present;
  for (const Adapter& adapter : adapters) {
    if (!adapter.pci_address.empty() && !adapter.is_virtual_function) add_unique(present, adapter.pci_address);
  }
  const auto earlier = std::exchange(memory.adapters, present);
  if (earlier && !std::ranges::all_of(present, [&](const auto& address) { return is_among(address, *earlier); }))
    run.started(now());
}

/// `kept` has the bridge marks as "ADDRESS=0 ADDRESS=1", before and after.
Inventory take_inventory(const NodeFiles& files, std::string& kept) {
  BridgeMarks known;
  for (const auto& word : words(kept)) known[std::string(before(word, "="))] = word.ends_with("=1");
  Inventory inventory = read_inventory(files, known);
  Strings marks;
  for (const auto& [address, is_marked] : inventory.bridge_marks) marks.push_back(address + (is_marked ? "=1" : "=0"));
  kept = join(marks, " ");
  return inventory;
}

void run_rdma_link(const Run& run) {
  const NodeFiles files = NodeFiles(run.root()).strict();
  report_hardware(run, files);
  Memory memory = Memory::decode(run.state());
  memory.enter_boot(run.boot_id());
  std::erase_if(memory.ports, [&](const auto& port) { return run.clears(port.second.name); });

  const Inventory inventory = take_inventory(files, memory.bridges);
  const std::vector<Adapter>& adapters = inventory.adapters;
  note_arrivals(run, adapters, memory);
  const Selection selection(inventory, PortFilter::of(run));
  const Roster roster = make_roster(files, adapters, selection, memory);

  run.report(judge_states(files, roster,
                          {expected_ports(run), parse_decimal(run.setting("expect.rdma_rate_gbps").value_or(""))}));
  watch_ports(run, files, roster);
  run.report(judge_mtus(files, roster, parse_integer(run.setting("mtu").value_or(""))));
  run.report(judge_firmware(roster));
  run.report(judge_subnets(files, roster));
  measure_ports(run, roster);
  run.set_state(memory.encode());
}

std::vector<av_option> options() {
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
}  // namespace accelvitals::rdma

const av_probe* accelvitals_probe() {
  using namespace accelvitals;
  return export_probe({.name = "rdma_link",
                       .interval = std::chrono::minutes(1),
                       .timeout = std::chrono::seconds(20),
                       .builds_on = "rdma",
                       .wake_on = AV_EVENT_DEVICE | AV_EVENT_LINK | AV_EVENT_KERNEL_LOG,
                       .options = rdma::options(),
                       .run = rdma::run_rdma_link,
                       .log_words = "mlx5_core"});
}
