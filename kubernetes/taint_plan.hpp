#pragma once

#include "base/strings.hpp"
#include "kubernetes/node.hpp"

namespace accelvitals::kubernetes {

struct TaintRules {
  std::size_t max_percent = 20;
  Duration stale_after = std::chrono::minutes(15);
};

/// The nodes that have the condition or the taint. Others do not count, so that CPU nodes cannot raise the cap.
struct Census {
  std::size_t fit = 0;
  std::size_t unfit = 0;
  std::size_t unknown = 0;
  std::size_t stale = 0;

  [[nodiscard]] std::size_t all() const { return fit + unfit + unknown + stale; }
};

struct TaintPlan {
  Strings lift;
  Strings taint;         ///< What fits under the cap once `lift` is done. The oldest failure is first.
  std::size_t room = 0;  ///< How many taints fit before that.
  Strings held_back;     ///< Unfit, but over the cap.
  std::size_t cap = 0;
  std::size_t tainted = 0;
  Census census;
};

TaintPlan plan_taints(const Nodes& nodes, const TaintRules& rules, WallTime at);

}  // namespace accelvitals::kubernetes
