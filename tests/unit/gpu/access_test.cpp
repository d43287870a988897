// The order in which GPUs and their instances are tested.
#include <gtest/gtest.h>

#include "base/strings.hpp"
#include "node/nvidia/targets.hpp"

namespace accelvitals::nvidia {
namespace {

TEST(SpreadOverGpus, NeighboursAreOnDifferentGpusForAsLongAsThereAreAny) {
  Strings order;
  for (const auto& target :
       spread_over_gpus({{"a", "a1"}, {"a", "a2"}, {"a", "a3"}, {"b", "b1"}, {"b", "b2"}, {"c", "c1"}}))
    order.push_back(target.uuid);
  EXPECT_EQ(join(order, " "), "a1 b1 c1 a2 b2 a3");
}

}  // namespace
}  // namespace accelvitals::nvidia
