#include "daemon/cli/roster.hpp"

#include "base/format.hpp"
#include "base/spawn.hpp"
#include "daemon/fleet/host_list.hpp"

namespace accelvitals {
namespace {

constexpr std::size_t node_limit = 4096;

void require_size(std::size_t nodes) {
  if (nodes < 2 || nodes > node_limit)
    throw UsageError(text("a fabric test takes from 2 to {} nodes, not {}", node_limit, nodes));
}

Strings expanded(const std::string& list) {
  Strings hosts;
  try {
    fleet::expand_hosts(list, hosts);
  } catch (const std::invalid_argument& error) {
    throw UsageError(error.what());
  }
  require_size(hosts.size());
  Strings sorted = hosts;
  std::ranges::sort(sorted);
  if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end())
    throw UsageError(text("the list of hosts has {} twice", printable(*twice)));
  return hosts;
}

/// The list and the node may each have the name with or without its domain.
std::size_t place_in(const Strings& hosts, const std::string& name) {
  auto place = std::ranges::find(hosts, name);
  const auto is_namesake = [&](const std::string& host) { return before(host, ".") == before(name, "."); };
  if (place == hosts.end() && std::ranges::count_if(hosts, is_namesake) == 1)
    place = std::ranges::find_if(hosts, is_namesake);
  if (place == hosts.end()) {
    throw UsageError(text("this node is {}, which is not in the list of hosts; give its place in the list with --rank",
                          printable(name)));
  }
  return static_cast<std::size_t>(place - hosts.begin());
}

}  // namespace

Roster roster_of(const Arguments& arguments, const std::string& host_name) {
  const FabricFlags& flags = arguments.fabric;
  Roster roster;
  roster.name = flags.name;
  const std::string step = own_variable("SLURM_STEP_NODELIST");
  roster.is_under_slurm = !step.empty();
  if (roster.is_under_slurm) {
    const std::string task = own_variable("SLURM_LOCALID");
    roster.is_extra_task = !task.empty() && task != "0";
  }
  if (flags.node_count) {
    require_size(*flags.node_count);
    for (std::size_t rank = 0; rank < *flags.node_count; ++rank) roster.hosts.push_back(text("rank-{}", rank));
    if (roster.name.empty()) roster.name = host_name;
  } else if (!arguments.hosts.empty() || roster.is_under_slurm) {
    roster.hosts = expanded(arguments.hosts.empty() ? step : arguments.hosts.front());
  } else {
    throw UsageError("start it with srun, or give the same --hosts and --token-file on each node");
  }
  const std::string slurm_name = arguments.hosts.empty() ? own_variable("SLURMD_NODENAME") : "";
  const std::string known_as = !roster.name.empty() ? roster.name : !slurm_name.empty() ? slurm_name : host_name;
  roster.rank = flags.rank ? *flags.rank : place_in(roster.hosts, known_as);
  if (roster.rank >= roster.hosts.size())
    throw UsageError(text("--rank takes a number from 0 to {}, not {}", roster.hosts.size() - 1, roster.rank));
  if (roster.name.empty()) roster.name = roster.hosts[roster.rank];
  roster.coordinator = flags.coordinator.empty() ? roster.hosts.front() : flags.coordinator;
  return roster;
}

}  // namespace accelvitals
