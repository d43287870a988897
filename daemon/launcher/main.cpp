// The tarball's bin/accelvitals: a static program that starts the real one on the glibc that the tarball brings.
#include <unistd.h>

#include <cerrno>

#include "base/descriptor.hpp"
#include "base/format.hpp"
#include "base/spawn.hpp"
#include "daemon/installation.hpp"

int main(int count, char** words) {
  using namespace accelvitals;
  const std::string prefix = parent_folder(parent_folder(this_program()));
  const std::string glibc = prefix + "/lib/accelvitals/glibc";
  Strings command{glibc + "/ld.so", "--library-path", glibc, prefix + "/libexec/accelvitals"};
  command.insert(command.end(), words + 1, words + count);
  ::execv(command[0].c_str(), exec_array(command).data());
  write_all(STDERR_FILENO, text("accelvitals: cannot start {}: {}\n", command[0], error_text(errno)));
  return 3;
}
