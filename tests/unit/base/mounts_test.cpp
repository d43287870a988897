#include <gtest/gtest.h>
#include <sys/resource.h>

#include <cerrno>
#include <system_error>

#include "base/descriptor.hpp"
#include "base/format.hpp"
#include "tests/unit/scratch_tree.hpp"

namespace accelvitals {
namespace {

std::string mount_line(const std::string& point, const char* type, const char* device, const char* options = "rw") {
  return text("40 1 {} / {} rw shared:1 - {} source {}\n", device, point, type, options);
}

/// The tree's files as if `mounts` were mounted, on a root that is itself on NFS.
NodeFiles local_view(const ScratchTree& tree, const std::string& mounts) {
  return NodeFiles(tree.root(), std::make_shared<MountGuard>(tree.root(), mount_line("/", "nfs4", "0:9") + mounts))
      .local();
}

std::string real_root(const ScratchTree& tree) { return NodeFiles().real_path(tree.root()).value_or(""); }

TEST(Mounts, TableIsParsed) {
  const auto mounts = parse_mounts("garbage\n\n1 2 - a b c\n" + mount_line("/my\\040apps\\", "fuse.sshfs", "0:52") +
                                   "41 1 8:1 /srv /opt rw - ext4  rw\n");
  ASSERT_EQ(mounts.size(), 2U);
  EXPECT_EQ(mounts[0].point, "/my apps\\");
  EXPECT_TRUE(mounts[0].is_remote());
  EXPECT_EQ(mounts[1].folder, "/srv");
  EXPECT_FALSE(mounts[1].is_remote());
}

TEST(Mounts, LocalViewStopsAtARemoteMountHoweverItIsReached) {
  const ScratchTree tree;
  tree.write("/opt/apps/file", "remote");
  tree.write("/opt/apps2/file", "local");
  tree.link("/link", "/opt/apps/file");
  const NodeFiles files = local_view(tree, mount_line(real_root(tree) + "/opt/apps", "lustre", "0:50"));
  for (const char* path : {"/opt/apps", "/opt/apps/file", "/link", "/opt/apps2/../apps/file"}) {
    EXPECT_FALSE(files.exists(path)) << path;
    EXPECT_EQ(errno, EHOSTDOWN);
  }
  EXPECT_EQ(files.glob("/opt/*/file"), Strings{"/opt/apps2/file"});
  EXPECT_FALSE(files.subtree("/opt").exists("/apps/file"));
  EXPECT_EQ(tree.files().local().value("/link"), "remote");
}

TEST(Mounts, RootsOwnFileSystemAndCoveredMountsAreEntered) {
  const ScratchTree tree;
  tree.write("/bound/file", "");
  tree.write("/covered/file", "");
  const std::string root = real_root(tree);
  const NodeFiles files =
      local_view(tree, mount_line(root + "/bound", "nfs4", "0:9") + mount_line(root + "/covered", "nfs4", "0:50") +
                           mount_line(root + "/covered", "tmpfs", "0:51"));
  EXPECT_EQ(files.glob("/*/file"), (Strings{"/bound/file", "/covered/file"}));
}

TEST(Mounts, AutomountersEntriesCountAsMounts) {
  MountGuard guard("", mount_line("/net", "autofs", "0:50", "rw,fd=6,indirect,pipe_ino=1") +
                           mount_line("/net/scratch", "xfs", "8:2"));
  EXPECT_FALSE(guard.admits("/net/apps", Reach::none));
  EXPECT_TRUE(guard.admits("/net/scratch", Reach::none));
}

TEST(NodeFiles, StrictViewDoesNotTakeAShortageForAbsence) {
  const ScratchTree tree;
  tree.write("/file", "");
  const NodeFiles files = tree.files().strict();
  EXPECT_FALSE(files.read("/absent"));
  // UBSan needs a pipe when it first meets a type, so it meets the error while there are descriptors.
  EXPECT_THROW(throw_errno("once"), std::system_error);
  rlimit usual{};
  ::getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit none{0, usual.rlim_max};
  ::setrlimit(RLIMIT_NOFILE, &none);
  EXPECT_THROW(static_cast<void>(files.read("/file")), std::system_error);
  EXPECT_THROW(static_cast<void>(files.list("/")), std::system_error);
  ::setrlimit(RLIMIT_NOFILE, &usual);
}

}  // namespace
}  // namespace accelvitals
