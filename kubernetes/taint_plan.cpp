#include "kubernetes/taint_plan.hpp"

namespace accelvitals::kubernetes {
namespace {

/// A heartbeat from far in the future would otherwise stay fresh for as long.
bool is_fresh(const NodeCondition& condition, Duration limit, WallTime at) {
  return condition.heartbeat && std::chrono::abs(at - *condition.heartbeat) <= limit;
}

std::size_t room_under(std::size_t cap, std::size_t taken) { return cap - std::min(cap, taken); }

}  // namespace

TaintPlan plan_taints(const Nodes& nodes, const TaintRules& rules, WallTime at) {
  TaintPlan plan;
  std::vector<const Node*> due;
  for (const auto& [name, node] : nodes) {
    if (node.is_tainted) ++plan.tainted;
    if (!node.condition) {
      if (node.is_tainted) ++plan.census.unknown;
    } else if (!is_fresh(*node.condition, rules.stale_after, at)) {
      ++plan.census.stale;
    } else if (node.condition->says.fitness == Fitness::fit) {
      ++plan.census.fit;
      if (node.is_tainted) plan.lift.push_back(name);
    } else if (node.condition->says.fitness == Fitness::unfit) {
      ++plan.census.unfit;
      if (!node.is_tainted) due.push_back(&node);
    } else {
      ++plan.census.unknown;
    }
  }
  plan.cap = std::max<std::size_t>(1, plan.census.all() * rules.max_percent / 100);
  plan.room = room_under(plan.cap, plan.tainted);
  const std::size_t later_room = room_under(plan.cap, plan.tainted - plan.lift.size());
  std::ranges::stable_sort(due, {}, [at](const Node* node) { return node->condition->transition.value_or(at); });
  for (const Node* node : due) (plan.taint.size() < later_room ? plan.taint : plan.held_back).push_back(node->name);
  return plan;
}

}  // namespace accelvitals::kubernetes
