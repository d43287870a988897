#include "fabric/net/link.hpp"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <memory>

#include "base/format.hpp"
#include "base/strings.hpp"

namespace accelvitals::fabric {
namespace {

using namespace std::chrono_literals;
using Addresses = std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)>;

/// Null, with the reason in `why`, if there is none.
Addresses resolve(const std::string& host, const std::string& port, int flags, std::string& why) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  hints.ai_flags = flags | AI_NUMERICSERV;
  addrinfo* list = nullptr;
  if (const int error = ::getaddrinfo(host.c_str(), port.c_str(), &hints, &list); error != 0)
    why = ::gai_strerror(error);
  return {list, ::freeaddrinfo};
}

Descriptor socket_for(const addrinfo& address) {
  return Descriptor(::socket(address.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

void set_option(const Descriptor& socket, int level, int option, int value) {
  ::setsockopt(socket.get(), level, option, &value, sizeof value);
}

/// An errno, or 0.
int connect_once(const Descriptor& socket, const addrinfo& address) {
  if (!socket || (::connect(socket.get(), address.ai_addr, address.ai_addrlen) != 0 && errno != EINPROGRESS))
    return errno;
  pollfd watched{socket.get(), POLLOUT, 0};
  if (::poll(&watched, 1, milliseconds_until(now() + 5s)) != 1) return ETIMEDOUT;
  int error = 0;
  socklen_t size = sizeof error;
  return ::getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &size) == 0 ? error : errno;
}

}  // namespace

bool Endpoint::is_numeric() const {
  std::string why;
  return resolve(host, port, AI_NUMERICHOST, why) != nullptr;
}

int milliseconds_until(Instant deadline) {
  return static_cast<int>(std::clamp<Duration>(deadline - now(), 0ms, 1min).count());
}

Descriptor listen_at(const Endpoint& endpoint) {
  std::string why;
  for (const std::string& host : endpoint.is_numeric() ? Strings{endpoint.host} : Strings{"::", "0.0.0.0"}) {
    const Addresses address = resolve(host, endpoint.port, AI_NUMERICHOST, why);
    if (!address) continue;
    Descriptor socket = socket_for(*address);
    if (socket) {
      set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
      if (address->ai_family == AF_INET6) set_option(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0);
      if (::bind(socket.get(), address->ai_addr, address->ai_addrlen) == 0 && ::listen(socket.get(), SOMAXCONN) == 0)
        return socket;
    }
    why = error_text(errno);
  }
  throw LinkError(text("it cannot listen on TCP port {} ({})", endpoint.port, why));
}

Descriptor connect_to(const Endpoint& endpoint) {
  std::string why;
  const Addresses list = resolve(endpoint.host, endpoint.port, 0, why);
  for (const addrinfo* address = list.get(); address != nullptr; address = address->ai_next) {
    Descriptor socket = socket_for(*address);
    const int error = connect_once(socket, *address);
    if (error == 0) return socket;
    why = error_text(error);
  }
  throw NoConnection(why);
}

Link::Link(Descriptor socket, Channel::Side side, const Secret& secret)
    : socket_(std::move(socket)), channel_(side, secret) {
  set_option(socket_, IPPROTO_TCP, TCP_NODELAY, 1);
}

void Link::flush() {
  std::string& output = channel_.output();
  while (!output.empty()) {
    const ssize_t count = ::send(socket_.get(), output.data(), output.size(), MSG_NOSIGNAL);
    if (count < 0) return;
    output.erase(0, static_cast<std::size_t>(count));
  }
  output.shrink_to_fit();
}

void Link::send(std::string_view message) {
  channel_.send(message);
  flush();
}

std::optional<std::string> Link::receive() {
  for (std::array<char, 16384> buffer;;) {
    try {
      if (auto message = channel_.receive()) return message;
    } catch (const LinkError&) {
      flush();  // what tells the peer why
      throw;
    }
    flush();
    const ssize_t count = ::recv(socket_.get(), buffer.data(), buffer.size(), 0);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return std::nullopt;
    if (count <= 0) throw NoConnection("the connection was closed");
    channel_.feed({buffer.data(), static_cast<std::size_t>(count)});
  }
}

}  // namespace accelvitals::fabric
