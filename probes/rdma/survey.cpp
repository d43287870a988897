#include "rdma/survey.hpp"

#include "base/format.hpp"
#include "model/rdma/selection.hpp"
#include "rdma/device_test.hpp"
#include "rdma/gpudirect.hpp"
#include "rdma/job_settings.hpp"
#include "rdma/memlock.hpp"
#include "rdma/part.hpp"
#include "rdma/reasons.hpp"
#include "rdma/stack/device_nodes.hpp"
#include "rdma/stack/kernel_drivers.hpp"
#include "rdma/stack/libraries.hpp"
#include "support/hardware.hpp"
#include "support/rdma/adapter.hpp"

namespace accelvitals::rdma {
namespace {

/// Few enough that all their waits can run out within one worker's deadline.
constexpr std::size_t ports_per_part = 4;

/// An adapter, with only the ports that are of one use.
struct Candidate {
  Adapter adapter;
  Use use = Use::jobs;
  VerbsNode node{};
  Status ceiling = Status::fail;

  [[nodiscard]] bool is_active() const { return std::ranges::any_of(adapter.ports, &Port::is_active); }
  [[nodiscard]] bool serves_jobs() const { return use == Use::jobs && is_active(); }
};
using Candidates = std::vector<Candidate>;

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

Candidates candidates_among(const std::vector<Adapter>& adapters, const Selection& selection) {
  Candidates candidates;
  for (const Adapter& adapter : adapters) {
    Candidate candidate{adapter, Use::excluded};
    for (const Port& port : adapter.ports) candidate.use = std::min(candidate.use, selection.use_of(adapter, port));
    std::erase_if(candidate.adapter.ports,
                  [&](const Port& port) { return selection.use_of(adapter, port) != candidate.use; });
    candidates.push_back(std::move(candidate));
  }
  return candidates;
}

/// Virtual functions and the management NIC are tested only where jobs have nothing else.
void choose(const Run& run, const NodeFiles& files, Candidates& candidates) {
  const auto look_at = [&](Use use) {
    bool any_usable = false;
    for (Candidate& each : candidates) {
      if (each.use != use || (use != Use::jobs && !each.is_active())) continue;
      each.node = read_verbs_node(run, files, each.adapter.name);
      any_usable |= each.is_active() && each.node.is_reachable();
      if (use == Use::management && expected_ports(run) == 0) each.ceiling = Status::warn;
      each.use = Use::jobs;
    }
    return any_usable;
  };
  if (!look_at(Use::jobs) && !look_at(Use::virtual_function) &&
      std::ranges::none_of(candidates, &Candidate::serves_jobs))
    look_at(Use::management);

  const bool any_active = std::ranges::any_of(candidates, &Candidate::serves_jobs);
  for (Candidate& each : candidates) {
    if (each.is_active()) continue;
    if (any_active) each.ceiling = Status::skip;
    if (!any_active && expected_ports(run) == 0) each.ceiling = Status::warn;
  }
}

/// Reports and removes the candidates that are left alone, or that have a gap below libibverbs.
void keep_those_that_open(const Run& run, const NodeFiles& files, Candidates& candidates) {
  const Vantage vantage = Vantage::of(
      files, std::ranges::any_of(candidates, [](const Candidate& each) { return each.node.is_reachable(); }));
  std::erase_if(candidates, [&](const Candidate& each) {
    if (each.use != Use::jobs) {
      // A host can have hundreds of virtual functions, and one finding stands for them all.
      run.report(ignored(
          each.use == Use::virtual_function ? Key{"open", "", "virtual functions"} : Key{"open", each.adapter.name},
          each.use));
      return true;
    }
    const auto gap = judge_verbs_node(files, each.adapter.name, each.node, vantage);
    if (gap) run.report(capped(*gap, each.ceiling));
    if (each.node.is_openable()) return false;
    if (gap && gap->is_problem()) {
      for (const Port& port : each.adapter.ports) run.report(not_looped_back(port));
    }
    return true;
  });
}

void add_device_parts(const Run& run, const Candidate& candidate, Part part) {
  part.ceiling = candidate.ceiling;
  std::size_t active = 0;
  for (const Port& port : candidate.adapter.ports) {
    if (port.is_active() && active++ == ports_per_part) {
      run.add_part(part.encode());
      part.targets.clear();
      active = 1;
    }
    part.targets.push_back(port.name());
  }
  run.add_part(part.encode());
}

void hand_over(const Run& run, const Node& node, const Candidates& candidates) {
  const Status ceiling = std::ranges::max_element(candidates, {}, &Candidate::ceiling)->ceiling;
  const Libraries libraries = examine_libraries(node.loader());
  run.report(capped(libraries.finding, ceiling));
  if (libraries.verbs.empty()) {
    for (const char* check : {"qp_loopback", "cm_loopback"})
      run.report(found(reasons::not_run, {check}, "Not tested without libibverbs."));
    for (const Candidate& each : candidates)
      run.report(found(reasons::not_run, {"open", each.adapter.name}, "Not tested without libibverbs."));
    return;
  }

  Part part{.verbs_library = libraries.verbs, .cm_library = libraries.cm, .targets = {}};
  std::vector<Adapter> in_use;
  for (const Candidate& each : candidates) {
    add_device_parts(run, each, part);
    if (each.is_active() && each.ceiling == Status::fail) in_use.push_back(each.adapter);
  }
  if (in_use.empty()) return;
  run.report(judge_memlock(run, node.files()));
  run.report(judge_pinned_gid(node, in_use));

  if (!has_gpu(node.files())) return run.report(found(reasons::no_gpu, {"gpudirect"}, "There is no NVIDIA GPU."));
  if (run.setting("gpudirect") == "never")
    return run.report(found(reasons::switched_off, {"gpudirect"}, "The config switches GPUDirect checks off."));
  run.report(judge_acs(node.files(), in_use));
  part.kind = Part::Kind::gpudirect;
  for (const Adapter& adapter : in_use) part.targets.push_back(adapter.name);
  run.add_part(part.encode(), "nvidia");
}

}  // namespace

void survey(const Run& run) {
  const NodeFiles files = NodeFiles(run.root()).strict();
  report_hardware(run, files);
  const std::string boot = run.boot_id() + "\n";
  std::string marks(run.state().starts_with(boot) ? after(run.state(), "\n") : "");
  const Inventory inventory = take_inventory(files, marks);
  run.set_state(boot + marks);
  const std::vector<Adapter>& adapters = inventory.adapters;
  const Selection selection(inventory, PortFilter::of(run));

  Findings gaps = judge_kernel_drivers(files, adapters, selection, expected_ports(run));
  if (adapters.empty()) {
    if (auto hidden = judge_hidden_devices(files)) gaps.push_back(std::move(*hidden));
    if (gaps.empty()) gaps.push_back(found(reasons::no_rdma, {"devices"}, "There is no RDMA device."));
  }
  run.report(gaps);

  Candidates candidates = candidates_among(adapters, selection);
  choose(run, files, candidates);
  keep_those_that_open(run, files, candidates);
  if (!candidates.empty()) hand_over(run, Node(run), candidates);
}

}  // namespace accelvitals::rdma
