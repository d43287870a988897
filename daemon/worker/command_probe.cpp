#include "daemon/worker/command_probe.hpp"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "base/descriptor.hpp"
#include "base/format.hpp"
#include "base/spawn.hpp"
#include "daemon/reasons.hpp"

namespace accelvitals {
namespace {

constexpr std::size_t kept_output = 4096;
constexpr std::size_t output_limit = 64 << 20;
constexpr int exit_poll_ms = 50;

struct Ended {
  int wait_status = 0;
  std::array<std::string, 2> said;  // standard output and error
};

/// Waits for the exit, not for the end of the pipes: something that the script left behind may hold those open.
Ended watch(pid_t child, std::array<pollfd, 2> pipes) {
  Ended ended;
  std::size_t total = 0;
  for (bool exited = false; !exited;) {
    const bool closed = pipes[0].fd < 0 && pipes[1].fd < 0;
    exited = ::waitpid(child, &ended.wait_status, closed ? 0 : WNOHANG) == child;
    ::poll(pipes.data(), pipes.size(), exited ? 0 : exit_poll_ms);
    for (std::size_t index = 0; index < pipes.size(); ++index) {
      if (pipes[index].revents == 0) continue;
      std::array<char, 65536> buffer;
      const auto count =
          static_cast<std::size_t>(std::max<ssize_t>(::read(pipes[index].fd, buffer.data(), buffer.size()), 0));
      if (count == 0) pipes[index].fd = -1;
      ended.said[index].append(buffer.data(), std::min(count, kept_output - ended.said[index].size()));
      total += count;
    }
    if (total > output_limit) throw std::runtime_error("the script printed more than 64 MiB");
  }
  return ended;
}

}  // namespace

Finding run_command(const Strings& command, const std::string& root) {
  Pipe output;
  Pipe errors;
  Strings environment = own_environment();
  environment.push_back("ACCELVITALS_ROOT=" + (root.empty() ? "/" : root));
  const pid_t child = spawn({command, environment, {STDIN_FILENO, output.writer.get(), errors.writer.get()}});
  output.writer = {};
  errors.writer = {};
  const Ended ended = watch(child, {{{output.reader.get(), POLLIN, 0}, {errors.reader.get(), POLLIN, 0}}});
  const std::string ending = text("{} ended with {}", command[0], ending_text(ended.wait_status));
  if (!WIFEXITED(ended.wait_status)) throw std::runtime_error(ending);

  Strings said = lines(ended.said[trim(ended.said[0]).empty() ? 1 : 0]);
  std::string message(said.empty() ? "" : trim(before(said[0], "|")));  // performance data follows a bar
  if (message.empty()) message = ending + ".";
  if (!said.empty()) said.erase(said.begin());

  const int code = WEXITSTATUS(ended.wait_status);
  const std::array problems{&reasons::command_warning, &reasons::command_failed, &reasons::command_unknown};
  // The arguments may hold a password.
  const std::string fix = text("Run `{}`{} for details.", shell_word(command[0]),
                               command.size() > 1 ? " with its arguments from the config" : "");
  Finding finding =
      code == 0 ? passed({"command"}, message)
                : found(*problems.at(static_cast<std::size_t>(std::min(code, 3) - 1)), {"command"}, message, fix);
  return std::move(finding).with("exit_code", std::to_string(code)).with("output", join(said, " / "));
}

}  // namespace accelvitals
