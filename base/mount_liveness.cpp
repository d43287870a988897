#include "base/mount_liveness.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/statfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "base/format.hpp"
#include "base/node_files.hpp"

namespace accelvitals {
namespace {

/// Any other error, such as a refusal, is an answer.
constexpr std::array errors_of_a_lost_server{ENOTCONN, ECONNABORTED, ECONNREFUSED, ESTALE,
                                             EIO,      EHOSTDOWN,    EHOSTUNREACH, ETIMEDOUT};

/// The kernel keeps 15 characters of a name.
std::string child_name(std::string_view identity) {
  return text("av-mount-{:06x}", std::hash<std::string_view>()(identity) & 0xffffffU);
}

bool outlives_its_kill(const std::string& name) {
  const NodeFiles files;
  return std::ranges::any_of(files.list("/proc"), [&](const std::string& id) {
    if (!parse_integer(id) || files.value(text("/proc/{}/comm", id)) != name) return false;
    const std::string status = files.read(text("/proc/{}/status", id)).value_or("");
    const auto pending = parse_integer<std::uint64_t>(before(after(status, "\nShdPnd:\t"), "\n"), 16).value_or(0);
    return contains(status, "\nState:\tD") && contains(status, text("\nUid:\t{}\t", ::getuid())) &&
           (pending & (1U << (SIGKILL - 1U))) != 0;
  });
}

/// Runs after fork, so it makes system calls only. It writes one byte, which is errno or 0.
[[noreturn]] void ask_file_system(const char* path, const char* name, int answer) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::prctl(PR_SET_NAME, name);
  ::setsid();
  ::dup2(answer, 0);
  ::closefrom(1);
  // Each kind of file system answers one of these from its cache, but hardly any both.
  struct statfs totals{};
  struct statx attributes{};
  const bool failed =
      ::statfs(path, &totals) != 0 || ::statx(AT_FDCWD, path, AT_STATX_FORCE_SYNC, STATX_MTIME, &attributes) != 0;
  const auto error = static_cast<unsigned char>(failed ? errno : 0);
  ::_exit(::write(0, &error, 1) == 1 ? 0 : 1);
}

bool is_readable_by(int descriptor, Instant deadline) {
  pollfd wait{descriptor, POLLIN, 0};
  for (;;) {
    const int ready = ::poll(&wait, 1, static_cast<int>(std::max(deadline - now(), Duration(0)).count()));
    if (ready >= 0 || errno != EINTR) return ready > 0;
  }
}

}  // namespace

std::string trouble_with_mount(const std::string& path, std::string_view identity, Duration patience) {
  const std::string name = child_name(identity);
  if (outlives_its_kill(name)) return text("has still not answered process {}, which cannot be killed", name);
  Pipe answer;
  const pid_t child = ::fork();
  if (child < 0) throw_errno("fork");
  if (child == 0) ask_file_system(path.c_str(), name.c_str(), answer.writer.get());
  answer.writer = {};
  if (!is_readable_by(answer.reader.get(), now() + patience)) {
    ::kill(child, SIGKILL);  // whoever inherits it reaps it
    return text("did not answer within {}", duration_text(patience));
  }
  unsigned char error = 0;
  const bool has_answered = ::read(answer.reader.get(), &error, 1) == 1;
  ::waitpid(child, nullptr, 0);
  if (!has_answered) return "did not answer before its test was killed";
  return is_among(error, errors_of_a_lost_server) ? text("gives the error '{}'", error_text(error)) : "";
}

}  // namespace accelvitals
