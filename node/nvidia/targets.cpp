#include "node/nvidia/targets.hpp"

namespace accelvitals::nvidia {

std::vector<GpuTarget> spread_over_gpus(std::vector<GpuTarget> targets) {
  std::map<std::string, int> seen;
  std::multimap<int, GpuTarget> by_turn;
  for (const auto& target : targets) by_turn.emplace(seen[target.address]++, target);
  targets.clear();
  for (auto& [turn, target] : by_turn) targets.push_back(std::move(target));
  return targets;
}

}  // namespace accelvitals::nvidia
