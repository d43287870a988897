#include "base/redaction.hpp"

#include <gtest/gtest.h>

namespace accelvitals {
namespace {

TEST(Redaction, ACommandLineGivesItsProgram) {
  EXPECT_EQ(program_in(" apt-get -o Proxy=http://me:secret@proxy install"), "apt-get");
  EXPECT_EQ(program_in("'/opt/my checks/disk' secret"), "'/opt/my checks/disk'");
  EXPECT_EQ(program_in("TOKEN=secret apt"), "");
  EXPECT_EQ(program_in(""), "");
}

TEST(Redaction, AMountsSourceGivesItsServer) {
  for (const char* plain : {"nfs1:/export", "10.0.0.1@o2ib:10.0.0.2@o2ib:/fs", "me@host:/data", "//server/share",
                            "10.0.0.1:6789,10.0.0.2:6789:/", "[fd00::1]:/export", ""})
    EXPECT_EQ(server_in(plain), plain);
  EXPECT_EQ(server_in("curlftpfs#ftp://me:se/c@ret@host:21/files"), "curlftpfs#ftp://host:21");
  EXPECT_EQ(server_in("https://host/secret?key=secret"), "https://host");
  EXPECT_EQ(server_in("https://host/?key=a@secret"), "https://");
  EXPECT_EQ(server_in("//me:secret@server/share"), "server/share");
  EXPECT_EQ(server_in(":s3,key=secret,url='https://host':bucket"), ":s3");
}

TEST(Redaction, ALogsLineKeepsAllButItsUrls) {
  EXPECT_EQ(with_short_urls("ERROR: cannot fetch https://me:secret@host/a  (a=b)"),
            "ERROR: cannot fetch https://host  (a=b)");
}

TEST(Redaction, AStoredSentenceLosesOnlyQuotedArguments) {
  EXPECT_EQ(without_quoted_arguments("Run `/bin/sh -c 'x `secret`'` for details."), "Run `/bin/sh` for details.");
  EXPECT_EQ(without_quoted_arguments("Old. They were installed by `apt -o secr"), "Old. They were installed by `apt");
  for (const char* own : {"Run `accelvitals check --probe gpu -v`, and report it.", "Run `df -h` for details.",
                          "Run `/bin/x` with its arguments from the config for details."})
    EXPECT_EQ(without_quoted_arguments(own), own);
}

}  // namespace
}  // namespace accelvitals
