#include <gtest/gtest.h>

#include <cerrno>

#include "tests/unit/scratch_tree.hpp"

namespace accelvitals {
namespace {

TEST(NodeFiles, LinkLoopIsAnError) {
  const ScratchTree tree;
  tree.link("/a", "b");
  tree.link("/b", "/a");
  EXPECT_EQ(tree.files().trace("/a").error, ELOOP);
}

TEST(NodeFiles, PipeInPlaceOfAFileDoesNotBlock) {
  const ScratchTree tree;
  ASSERT_EQ(::mkfifo((tree.root() + "/pipe").c_str(), 0600), 0);
  EXPECT_FALSE(tree.files().read("/pipe"));
}

TEST(NodeFiles, GlobIsInNaturalOrderAndKeepsDanglingLinks) {
  const ScratchTree tree;
  tree.write("/class/mlx5_10/x", "");
  tree.write("/class/mlx5_2/x", "");
  tree.link("/class/mlx5_3/x", "gone");
  EXPECT_EQ(tree.files().glob("/class/*/x"), (Strings{"/class/mlx5_2/x", "/class/mlx5_3/x", "/class/mlx5_10/x"}));
}

}  // namespace
}  // namespace accelvitals
