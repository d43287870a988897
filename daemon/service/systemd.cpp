#include "daemon/service/systemd.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstddef>

#include "base/descriptor.hpp"
#include "base/spawn.hpp"

namespace accelvitals::systemd {

void notify(const std::string& assignments) {
  const std::string path = own_variable("NOTIFY_SOCKET");
  sockaddr_un address{AF_UNIX, {}};
  if (path.empty() || path.size() >= sizeof address.sun_path) return;
  path.copy(address.sun_path, path.size());
  if (path.starts_with('@')) address.sun_path[0] = '\0';
  // Kept open, or the watchdog would end a daemon that has no descriptor left.
  static Descriptor socket;
  if (!socket) socket = Descriptor(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  ::sendto(socket.get(), assignments.data(), assignments.size(), MSG_NOSIGNAL,
           reinterpret_cast<const sockaddr*>(&address),
           static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + path.size()));
}

std::optional<Duration> watchdog_period() {
  const auto microseconds = parse_integer<std::int64_t>(own_variable("WATCHDOG_USEC"));
  if (!microseconds || parse_integer(own_variable("WATCHDOG_PID")).value_or(::getpid()) != ::getpid())
    return std::nullopt;
  return std::max(Duration(*microseconds / 1000 / 3), Duration(10));
}

}  // namespace accelvitals::systemd
