#include "support/layout.hpp"

#include <gtest/gtest.h>

#include "support/node.hpp"
#include "tests/unit/scratch_tree.hpp"

namespace accelvitals {
namespace {

TEST(NodeLayout, TakesNoEmptyOperatorFolderForTheDriverRoot) {
  const ScratchTree tree;
  tree.write("/run/nvidia/driver/usr/nothing", "");
  const NodeLayout layout = detect_layout(tree.files(), {});
  EXPECT_EQ(layout.driver_root, "");
  EXPECT_EQ(layout.jobs, JobPlace::pods);
  EXPECT_TRUE(layout.awaits_installer);
}

TEST(NodeLayout, FollowsTheSettings) {
  const ScratchTree tree;
  tree.write("/opt/driver/dev/nvidiactl", "");
  tree.write("/opt/driver/own/libcuda.so.1", "");
  EXPECT_FALSE(Node(tree.files()).driver_loader().find("libcuda.so.1").library);

  const Node node(tree.files(), {}, {.driver_root = "/opt/driver/", .driver_library_dirs = {"/own"}});
  EXPECT_EQ(node.layout().driver_root, "/opt/driver");
  EXPECT_EQ(node.layout().device_dir, "/opt/driver/dev");
  const Library library = node.driver_loader().find("libcuda.so.1").library.value();
  EXPECT_EQ(library.path, "/own/libcuda.so.1");
  EXPECT_EQ(node.driver_loader().why(library), "driver_library_dirs has /own");
}

}  // namespace
}  // namespace accelvitals
