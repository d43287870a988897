#include "daemon/cli/progress.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include "base/format.hpp"
#include "daemon/cli/output.hpp"

namespace accelvitals {
namespace {

constexpr std::string_view erase_line = "\r\x1b[K";

/// A line that wraps could not be erased.
std::size_t room_on_line() {
  winsize size{};
  ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  return (size.ws_col > 20 ? size.ws_col : 80U) - 8;
}

}  // namespace

Progress::Progress(Supervisor& supervisor, bool is_long)
    : on_terminal_(!is_long && is_terminal(STDERR_FILENO)),
      timer_(supervisor.loop().every(Duration(on_terminal_ ? 500 : 1500), [this, &supervisor, is_long] {
        show(is_long ? supervisor.announcements() : supervisor.activities());
      })) {}

Progress::~Progress() {
  if (on_terminal_ && !shown_.empty()) write_all(STDERR_FILENO, erase_line);
}

void Progress::show(const Strings& activities) {
  if (activities.empty()) return;
  const std::string waiting = "waiting for " + list_in_prose(activities, 3);
  const bool changed = std::exchange(shown_, waiting) != waiting;
  if (on_terminal_) {
    const std::string line = text("{}s: {}", (now() - started_) / std::chrono::seconds(1), waiting);
    write_all(STDERR_FILENO, text("{}{}", erase_line, printable(line, room_on_line())));
  } else if (changed) {
    complain(waiting);
  }
}

}  // namespace accelvitals
