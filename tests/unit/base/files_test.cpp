#include <gtest/gtest.h>

#include <cerrno>

#include "base/trust.hpp"
#include "tests/unit/scratch_tree.hpp"

namespace accelvitals {
namespace {

TEST(NodeFiles, LinksResolveInsideTheRoot) {
  const ScratchTree tree;
  tree.write("/etc/passwd", "the node's");
  tree.link("/absolute", "/etc/passwd");
  tree.link("/climbing", "../../../../etc/passwd");
  EXPECT_EQ(tree.files().value("/absolute"), "the node's");
  EXPECT_EQ(tree.files().value("/climbing"), "the node's");
}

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

TEST(Trust, ObjectsToAnyWritableFolderOnTheWay) {
  const ScratchTree tree;
  tree.write("/open/lib.so", "");
  tree.link("/safe/lib.so", "/open/lib.so");
  EXPECT_EQ(Trust().objection(tree.files(), "/safe/lib.so"), "");
  ::chmod((tree.root() + "/open").c_str(), 0777);
  EXPECT_EQ(Trust().objection(tree.files(), "/safe/lib.so"), "/open is writable by everyone");
  ::chmod((tree.root() + "/open").c_str(), 01777);
  EXPECT_EQ(Trust().objection(tree.files(), "/safe/lib.so"), "");
}

}  // namespace
}  // namespace accelvitals
