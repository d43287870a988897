#include "daemon/fleet/host_list.hpp"

#include <gtest/gtest.h>

#include <random>
#include <set>

#include "base/format.hpp"
#include "daemon/fleet/host.hpp"

namespace accelvitals::fleet {
namespace {

Strings expanded(std::string_view list) {
  Strings hosts;
  expand_hosts(list, hosts);
  return hosts;
}

TEST(HostList, Expands) {
  EXPECT_EQ(expanded("gpu-[08-10,7],login a,"), (Strings{"gpu-08", "gpu-09", "gpu-10", "gpu-7", "login", "a"}));
  EXPECT_EQ(expanded("r[1-2]n[9-10]:80"), (Strings{"r1n9:80", "r1n10:80", "r2n9:80", "r2n10:80"}));
  EXPECT_EQ(expanded("[::1]:[80-81],::1"), (Strings{"[::1]:80", "[::1]:81", "::1"}));
  EXPECT_EQ(expanded("n[1-100000]").size(), host_limit);
}

TEST(HostList, RefusesBadRangesAndTooManyHosts) {
  for (const char* list : {"n[", "n[]", "n[3-1]", "n[1-]", "n[a-c]", "n[1,,2]", "n[[1]]", "n[0-100000]",
                           "n[1-999][1-999]", "n[1-100000],m", "n[0-18446744073709551615]"})
    EXPECT_THROW(expanded(list), std::invalid_argument) << list;
}

TEST(HostList, Folds) {
  for (const char* list : {"gpu-[001-120,200]", "n[8-12]", "gpu7,login", "gpu[1-9]-ib0.dc1", "r1n[1-4],r2n[1-4]",
                           "10.0.0.[1-5]:80", "n:80,n:81", "[::1]:80,[::2]:80", "https://n[1-2]"})
    EXPECT_EQ(fold_hosts(expanded(list)), list);
}

TEST(HostList, FoldingLosesAndInventsNoHost) {
  std::mt19937 random(1);
  const Strings prefixes{"gpu-", "r1n", "r02n", "", "10.0.0.", "fd00::", "n12345678901234567"};
  const Strings suffixes{"", "", "-ib0", ":19405", ".dc2"};
  for (unsigned round = 0; round < 200; ++round) {
    std::multiset<std::string> hosts;
    for (auto count = random() % 200; count > 0; --count) {
      const std::string host = text("{}{:0{}}{}", prefixes[random() % prefixes.size()], random() % 15 + round % 2 * 90,
                                    random() % 3 + 1, suffixes[random() % suffixes.size()]);
      if (!hosts.contains(host)) hosts.insert(host);
    }
    const std::string folded = fold_hosts({hosts.begin(), hosts.end()});
    const Strings again = expanded(folded);
    ASSERT_EQ(std::multiset<std::string>(again.begin(), again.end()), hosts) << folded;
  }
}

TEST(Host, BecomesAUrlOrIsRefused) {
  EXPECT_EQ(Host::parse("gpu-1", 5).url("/a"), "http://gpu-1:5/a");
  EXPECT_EQ(Host::parse("https://gpu-1:443", 5).url(""), "https://gpu-1:443");
  EXPECT_EQ(Host::parse("fd00::1:80", 5).url(""), "http://[fd00::1:80]:5");
  EXPECT_EQ(Host::parse("[::1]:80", 5).url(""), "http://[::1]:80");
  for (const char* word : {"", ":80", "n:", "n:0", "n:70000", "19405", "a@b", "a/b", "ftp://a", "[n]", "-n", "n]"})
    EXPECT_THROW(Host::parse(word, 5), std::invalid_argument) << word;
}

}  // namespace
}  // namespace accelvitals::fleet
