#include "base/trust.hpp"

#include <gtest/gtest.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/xattr.h>

#include <array>

#include "tests/unit/scratch_tree.hpp"

namespace accelvitals {
namespace {

class TrustedPaths : public testing::Test {
 protected:
  TrustedPaths() {
    tree_.write("/open/lib.so", "");
    tree_.link("/safe/lib.so", "/open/lib.so");
  }
  void set_mode(const std::string& path, mode_t mode) const { ASSERT_EQ(::chmod(on_host(path).c_str(), mode), 0); }
  [[nodiscard]] bool give_away(const std::string& path, uid_t user, gid_t group) const {
    return ::lchown(on_host(path).c_str(), user, group) == 0;
  }
  [[nodiscard]] std::string on_host(const std::string& path) const { return tree_.root() + path; }
  [[nodiscard]] std::string objection(const char* path) const { return Trust().objection(tree_.files(), path); }

  ScratchTree tree_;
};

TEST_F(TrustedPaths, AnyWritableFolderOnTheWayCounts) {
  EXPECT_EQ(objection("/safe/lib.so"), "");
  set_mode("/open", 0777);
  EXPECT_EQ(objection("/safe/lib.so"), "/open is writable by everyone");
}

TEST_F(TrustedPaths, StickyFolderIsSafeOnlyForWhatIsInIt) {
  set_mode("/open", 01777);
  EXPECT_EQ(objection("/safe/lib.so"), "");
  EXPECT_EQ(objection("/open"), "/open is writable by everyone");
  EXPECT_EQ(objection("/open/build/lib"), "/open/build does not exist, and /open is writable by everyone");
  EXPECT_EQ(objection("/safe/build/lib"), "");
  EXPECT_EQ(Trust().objection_to_passing(tree_.files(), "/open"), "");
}

TEST_F(TrustedPaths, FoldersAboveTheRootCount) {
  tree_.write("/open/root/lib.so", "");
  const NodeFiles inner = tree_.files().subtree("/open/root");
  EXPECT_EQ(Trust().objection(inner, "/lib.so"), "");
  set_mode("/open", 0777);
  EXPECT_EQ(Trust().objection(inner, "/lib.so"), on_host("/open is writable by everyone"));
}

TEST_F(TrustedPaths, AnotherUsersLinkCounts) {
  if (!give_away("/safe/lib.so", 12345, 12345)) GTEST_SKIP() << "it needs root";
  EXPECT_EQ(objection("/safe/lib.so"), "/safe/lib.so belongs to user 12345");
}

TEST_F(TrustedPaths, ProgramsOwnerIsTrustedButNotForAStickyFolder) {
  tree_.write("/open/program", "");
  if (!give_away("/open/program", 12345, 0) || !give_away("/open/lib.so", 12345, 0)) GTEST_SKIP() << "it needs root";
  set_mode("/open", 01777);
  const Trust trust = Trust::like_program(on_host("/open/program"));
  EXPECT_EQ(trust.objection(NodeFiles(), on_host("/open/lib.so")), "");
  EXPECT_NE(trust.objection(NodeFiles(), on_host("/open/missing")), "");
}

TEST_F(TrustedPaths, GroupMayWriteOnlyIfItIsKnownToHaveNobodyElse) {
  if (!give_away("/open", 0, 50)) GTEST_SKIP() << "it needs root";
  set_mode("/open", 02775);
  const auto is_trusted_with = [&](const char* group, const std::string& other_user) {
    tree_.write("/etc/group", group);
    tree_.write("/etc/passwd", "root:x:0:0::/root:/bin/sh\n" + other_user);
    return objection("/open/lib.so").empty();
  };
  EXPECT_TRUE(is_trusted_with("staff:x:50:", "ann:x:1000:1000::/:"));
  EXPECT_TRUE(is_trusted_with("root:x:50:root", ""));
  EXPECT_FALSE(is_trusted_with("staff:x:50:ann", "ann:x:1000:1000::/:"));
  EXPECT_FALSE(is_trusted_with("staff:x:50:", "ann:x:1000:50::/:"));
  EXPECT_FALSE(is_trusted_with("users:x:50:", ""));
  EXPECT_FALSE(is_trusted_with("", ""));
}

TEST_F(TrustedPaths, AccessListCountsWhereItLetsAnotherWrite) {
  const auto grant = [&](std::uint16_t rights) {
    const struct {
      posix_acl_xattr_header header;
      std::array<posix_acl_xattr_entry, 5> entries;
    } list{{POSIX_ACL_XATTR_VERSION},
           {{{ACL_USER_OBJ, 6, 0},
             {ACL_USER, rights, 12345},
             {ACL_GROUP_OBJ, 4, 0},
             {ACL_MASK, 6, 0},
             {ACL_OTHER, 4, 0}}}};
    return ::setxattr(on_host("/open/lib.so").c_str(), "system.posix_acl_access", &list, sizeof list, 0) == 0;
  };
  if (!grant(ACL_READ)) GTEST_SKIP() << "the file system has no access lists";
  EXPECT_EQ(objection("/open/lib.so"), "");
  ASSERT_TRUE(grant(ACL_READ | ACL_WRITE));
  EXPECT_EQ(objection("/open/lib.so"), "/open/lib.so is writable by others, through its access list");
}

}  // namespace
}  // namespace accelvitals
