#include "daemon/events/kernel_events.hpp"

#include <fcntl.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <sys/socket.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace accelvitals {
namespace {

constexpr int messages_at_once = 2000;
constexpr std::uint32_t from_the_kernel = 1;  // the other group is udev's

Descriptor subscribe(int protocol, std::uint32_t groups) {
  Descriptor socket(::socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, protocol));
  if (!socket) throw_on_shortage("netlink");
  const sockaddr_nl address{AF_NETLINK, 0, 0, groups};
  if (::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) return {};
  return socket;
}

}  // namespace

Descriptor open_device_events() { return subscribe(NETLINK_KOBJECT_UEVENT, from_the_kernel); }

Descriptor open_link_events() {
  return subscribe(NETLINK_ROUTE, RTMGRP_LINK | RTMGRP_IPV4_IFADDR | RTMGRP_IPV6_IFADDR);
}

Descriptor open_kernel_log(const NodeFiles& node) {
  Descriptor log = node.strict().open_if("/dev/kmsg", O_RDONLY | O_NONBLOCK, [](const FileStatus& status) {
    return S_ISCHR(status.st_mode) && status.st_rdev == makedev(1, 11);
  });
  if (log) ::lseek(log.get(), 0, SEEK_END);
  return log;
}

bool take_messages(int descriptor, const Strings& words) {
  std::array<char, 16384> buffer;
  bool wanted = false;
  for (int count = 0; count < messages_at_once; ++count) {
    const ssize_t size = ::read(descriptor, buffer.data(), buffer.size());
    if (size <= 0) return wanted || (size < 0 && (errno == EPIPE || errno == ENOBUFS));
    const std::string_view message(buffer.data(), static_cast<std::size_t>(size));
    wanted = wanted || words.empty() || std::ranges::any_of(words, [&](auto& word) { return contains(message, word); });
  }
  return wanted;
}

Strings uevent_words(const std::vector<DeclaredWatch>& watches) {
  Strings all;
  for (const auto& watch : watches) {
    if (watch.kind != AV_WATCH_UEVENTS) continue;
    for (const auto& subsystem : watch.places) add_unique(all, "SUBSYSTEM=" + subsystem);
  }
  return all;
}

}  // namespace accelvitals
