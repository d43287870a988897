#include "kubernetes/taint_plan.hpp"

#include <gtest/gtest.h>

namespace accelvitals::kubernetes {
namespace {

using namespace std::chrono_literals;

class Taints : public testing::Test {
 protected:
  static constexpr WallTime today{1'800'000'000s};

  Node& add(const std::string& name, Fitness fitness, bool is_tainted = false) {
    return nodes[name] = {.name = name, .condition = NodeCondition{{fitness}, today, today}, .is_tainted = is_tainted};
  }
  void add_many(const std::string& prefix, int count, Fitness fitness, bool is_tainted = false) {
    for (int index = 0; index < count; ++index) add(prefix + std::to_string(index), fitness, is_tainted);
  }
  [[nodiscard]] TaintPlan plan() const { return plan_taints(nodes, {}, today); }

  Nodes nodes;
};

TEST_F(Taints, TheCapIsAFifthRoundedDownAndAtLeastOne) {
  for (const auto& [count, cap] : {std::pair{1, 1U}, {9, 1U}, {10, 2U}, {14, 2U}, {1000, 200U}}) {
    add_many("n", count, Fitness::unfit);
    EXPECT_EQ(plan().taint.size(), cap);
    EXPECT_EQ(plan().held_back.size(), nodes.size() - cap);
  }
}

TEST_F(Taints, NodesWithoutTheConditionDoNotRaiseTheCap) {
  add_many("gpu", 12, Fitness::unfit);
  for (int index = 0; index < 100; ++index) add("cpu" + std::to_string(index), Fitness::fit).condition.reset();
  EXPECT_EQ(plan().taint.size(), 2);
}

TEST_F(Taints, UnknownAndStaleChangeNothingButKeepTheirPlace) {
  add_many("fit", 40, Fitness::fit);
  for (const bool is_tainted : {false, true}) {
    const std::string prefix = is_tainted ? "tainted-" : "free-";
    const Fitness calls_for_change = is_tainted ? Fitness::fit : Fitness::unfit;
    add(prefix + "unknown", Fitness::unknown, is_tainted);
    add(prefix + "removed", Fitness::fit, is_tainted).condition.reset();
    add(prefix + "old", calls_for_change, is_tainted).condition->heartbeat = today - 15min - 1s;
    add(prefix + "future", calls_for_change, is_tainted).condition->heartbeat = today + 1h;
    add(prefix + "never", calls_for_change, is_tainted).condition->heartbeat.reset();
  }
  const TaintPlan made = plan();
  EXPECT_TRUE(made.taint.empty() && made.lift.empty() && made.held_back.empty());
  EXPECT_EQ(made.census.stale, 6);
  EXPECT_EQ(made.room, 9 - 5);
}

TEST_F(Taints, ALiftMakesRoomOnlyOnceItIsDone) {
  add("mended", Fitness::fit, true);
  add("a-late", Fitness::unfit);
  add("b-early", Fitness::unfit).condition->transition = today - 1h;
  const TaintPlan made = plan();
  EXPECT_EQ(made.lift, Strings{"mended"});
  EXPECT_EQ(made.taint, Strings{"b-early"});
  EXPECT_EQ(made.held_back, Strings{"a-late"});
  EXPECT_EQ(made.room, 0);
}

TEST_F(Taints, OverTheCapOnlyFitNodesAreLifted) {
  add_many("sick", 4, Fitness::unfit, true);
  add("mended", Fitness::fit, true);
  add("new", Fitness::unfit);
  EXPECT_EQ(plan().lift, Strings{"mended"});
  EXPECT_EQ(plan().held_back, Strings{"new"});
}

TEST(NodeObject, OurKeyWithAnotherEffectIsNotOurs) {
  const Json theirs{{"key", taint_key}, {"effect", "NoExecute"}, {"timeAdded", "2026-01-01T00:00:00Z"}};
  const Node node = parse_node(
      {{"metadata", {{"name", "a"}, {"resourceVersion", "7"}}}, {"spec", {{"taints", Json::array({theirs})}}}});
  EXPECT_FALSE(node.is_tainted);
  EXPECT_EQ(taint_patch(node, false)["spec"]["taints"], Json::array({theirs}));
  EXPECT_EQ(taint_patch(node, true)["metadata"]["resourceVersion"], "7");
}

TEST(NodeObject, OneWithNoVersionIsRefused) {
  for (const char* object : {R"({"metadata": {"name": "a"}})", R"({"metadata": 3})", "[]", "null"})
    EXPECT_THROW(parse_node(Json::parse(object)), std::runtime_error) << object;
}

}  // namespace
}  // namespace accelvitals::kubernetes
