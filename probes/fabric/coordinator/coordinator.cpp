#include "fabric/coordinator/coordinator.hpp"

#include "base/format.hpp"
#include "fabric/coordinator/turn.hpp"
#include "fabric/judge/rounds.hpp"

namespace accelvitals::fabric {
namespace {

using namespace std::chrono_literals;

// A report has room for 2,000 findings. Each node prints all of its own.
constexpr std::size_t most_ports_listed = 1000;
constexpr std::size_t most_findings = 1500;

void survey(Members& members, Facts& facts, const Traffic& traffic, Duration patience) {
  for (std::size_t node = 0; node < facts.nodes.size(); ++node)
    members.ask(node, {.kind = Order::Kind::survey, .traffic = traffic}, patience);
  members.collect([&](std::size_t node, Answer answer) {
    for (PortInfo& port : answer.ports) port.node = node;
    append(facts.ports, std::move(answer.ports));
  });
  std::ranges::stable_sort(facts.ports, {}, &PortInfo::node);
}

Summary summary_of(Blame blame, std::size_t port_count) {
  const bool lists_all = port_count <= most_ports_listed;
  Findings others;
  for (std::size_t node = 1; node < blame.of_node.size(); ++node) append(others, std::move(blame.of_node[node]));
  const std::size_t count = others.size();
  if (!lists_all) std::erase_if(others, [](const Finding& finding) { return !finding.is_problem(); });
  if (others.size() > most_findings) {
    std::ranges::stable_sort(others, std::greater(), &Finding::status);
    others.resize(most_findings);
  }
  if (others.size() < count && !blame.of_all.empty())
    blame.of_all.front().add("left_out",
                             text("{}, which their own nodes print", counted(count - others.size(), "finding")));
  if (!lists_all)
    std::erase_if(blame.metrics, [](const Metric& metric) {
      return std::ranges::count(metric.labels, "device", &Pairs::value_type::first) > 0;
    });
  Summary summary{std::move(blame.of_all), std::move(blame.metrics)};
  append(summary.findings, std::move(blame.of_node.front()));
  append(summary.findings, std::move(others));
  return summary;
}

}  // namespace

Summary coordinate(const Meeting& meeting, const Secret& secret, const Traffic& traffic, const Options& options) {
  Facts facts;
  for (const auto& host : meeting.hosts) facts.nodes.push_back({host});
  Members members(listen_at(meeting.coordinator), secret, facts.nodes,
                  std::min<Duration>(meeting.peer_timeout / 4, 5s));
  members.gather(now() + meeting.wait,
                 [&](const Strings& missing) { meeting.announce(text("{} to join", list_in_prose(missing, 3))); });
  meeting.announce("each node's list of ports");
  // Starting CUDA on eight GPUs can take a minute.
  survey(members, facts, traffic, meeting.peer_timeout * (traffic.uses_gpu ? 4 : 1));
  const Patience patience{meeting.peer_timeout, traffic.duration + stall_time};
  run_rounds(facts, options, [&](Tests& turn, const std::string& stage) {
    meeting.announce(stage);
    run_turn(members, facts, patience, turn);
  });

  Blame verdict = blame(facts, options);
  for (std::size_t node = 0; node < facts.nodes.size(); ++node)
    members.tell(node, {.kind = Order::Kind::result, .findings = verdict.of_node[node]});
  members.dismiss(now() + 5s);
  return summary_of(std::move(verdict), facts.ports.size());
}

}  // namespace accelvitals::fabric
