// NodeFiles on a kernel with openat2, on one without it, and under a seccomp profile that refuses it.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <array>
#include <cerrno>
#include <thread>

#include "base/confined_open.hpp"
#include "tests/unit/scratch_tree.hpp"

namespace accelvitals {
namespace {

/// The parameter is the error that openat2 gives, or 0 if it works.
class Confinement : public testing::TestWithParam<int> {
 protected:
  /// On a thread of its own, since a filter cannot be taken off again.
  static void on_such_a_kernel(const std::function<void()>& work) {
    std::thread([&] {
      if (GetParam() != 0) refuse_openat2();
      work();
    }).join();
  }

 private:
  static void refuse_openat2() {
    std::array<sock_filter, 4> rules{{{BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)},
                                      {BPF_JMP | BPF_JEQ | BPF_K, 0, 1, SYS_openat2},
                                      {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | static_cast<unsigned>(GetParam())},
                                      {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW}}};
    const sock_fprog program{rules.size(), rules.data()};
    ASSERT_EQ(::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    ASSERT_EQ(::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), 0);
    ASSERT_FALSE(open_in_root(AT_FDCWD, ".", O_PATH));
  }
};

INSTANTIATE_TEST_SUITE_P(Kernels, Confinement, testing::Values(0, ENOSYS, EPERM));

TEST_P(Confinement, LinksResolveInsideTheRoot) {
  const ScratchTree tree;
  tree.write("/etc/passwd", "the node's");
  tree.link("/absolute", "/etc/passwd");
  tree.link("/climbing", "../../../../etc/passwd");
  tree.link("/folder", "/etc");
  tree.link("/loop", "loop");
  on_such_a_kernel([&] {
    const NodeFiles files = tree.files();
    for (const char* path : {"/absolute", "/climbing", "/../folder/passwd"}) EXPECT_EQ(files.value(path), "the node's");
    EXPECT_EQ(files.list("/folder"), Strings{"passwd"});
    EXPECT_EQ(files.link_target("/folder/../absolute"), "/etc/passwd");
    EXPECT_EQ(files.subtree("/folder").value("/../passwd"), "the node's");
    EXPECT_TRUE(files.is_folder("/"));
    const auto error_of = [&](const char* path) { return files.open(path) ? 0 : errno; };
    EXPECT_EQ(error_of("/loop"), ELOOP);
    EXPECT_EQ(error_of("/folder"), EISDIR);
    EXPECT_EQ(error_of("/folder/group"), ENOENT);
    EXPECT_EQ(error_of("/absolute/below"), ENOTDIR);
  });
}

TEST_P(Confinement, LinkInAPathThatHadNoneIsRefused) {
  const ScratchTree tree;
  tree.write("/real/file", "");
  tree.link("/linked", "real");
  on_such_a_kernel([&] {
    const Descriptor top = tree.files().locate("/");
    EXPECT_TRUE(open_without_links(top.get(), "/real/file", O_PATH));
    EXPECT_FALSE(open_without_links(top.get(), "/linked/file", O_PATH));
    EXPECT_FALSE(open_without_links(top.get(), "/linked", O_PATH));
  });
}

/// Exchanges two entries again and again, while `look` runs a fixed number of times.
void while_exchanging(const std::string& first, const std::string& second, const std::function<void()>& look) {
  const std::jthread exchanger([&](const std::stop_token& stop) {
    for (int round = 0; round < 5'000'000 && !stop.stop_requested(); ++round)
      ::renameat2(AT_FDCWD, first.c_str(), AT_FDCWD, second.c_str(), RENAME_EXCHANGE);
  });
  for (int round = 0; round < 5000; ++round) look();
}

TEST_P(Confinement, FolderThatTurnsIntoALinkLeadsNowhereElse) {
  const ScratchTree tree;
  const ScratchTree outside;
  tree.write("/folder/file", "inside");
  outside.write("/file", "outside");
  outside.write("/other", "");
  tree.link("/link", outside.root());
  int escapes = 0;
  on_such_a_kernel([&] {
    const NodeFiles files = tree.files();
    while_exchanging(tree.root() + "/folder", tree.root() + "/link", [&] {
      if (files.value("/folder/file") == "outside" || files.list("/folder").size() > 1 ||
          files.subtree("/folder").exists("/other"))
        ++escapes;
    });
  });
  EXPECT_EQ(escapes, 0);
}

TEST_P(Confinement, FileThatTurnsIntoAPipeIsNotOpened) {
  const ScratchTree tree;
  tree.write("/file", "");
  ASSERT_EQ(::mkfifo((tree.root() + "/pipe").c_str(), 0600), 0);
  int pipes = 0;
  on_such_a_kernel([&] {
    while_exchanging(tree.root() + "/file", tree.root() + "/pipe", [&] {
      FileStatus status{};
      if (::fstat(tree.files().open("/file").get(), &status) == 0 && !S_ISREG(status.st_mode)) ++pipes;
    });
  });
  EXPECT_EQ(pipes, 0);
}

TEST(NodeFiles, ReadsInARootThatHasNoProc) {
  if (::geteuid() != 0) GTEST_SKIP() << "it needs root";
  const ScratchTree tree;
  tree.write("/etc/file", "inside");
  tree.link("/link", "/etc/file");
  const auto read_inside = [&] { return ::chroot(tree.root().c_str()) == 0 && NodeFiles().value("/link") == "inside"; };
  EXPECT_EXIT(::_exit(read_inside() ? 0 : 1), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace accelvitals
