// TCP. Everything here throws LinkError.
#pragma once

#include <poll.h>

#include "base/descriptor.hpp"
#include "base/time.hpp"
#include "fabric/net/channel.hpp"

namespace accelvitals::fabric {

/// The connection was not made, was closed, or is silent. Another one may work.
struct NoConnection : LinkError {
  using LinkError::LinkError;
};

struct Endpoint {
  std::string host;
  std::string port;

  [[nodiscard]] bool is_numeric() const;
};

/// On that address if it is numeric. A name may stand for another address here than elsewhere, so then on all.
Descriptor listen_at(const Endpoint& endpoint);
/// Tries each address of the host once.
Descriptor connect_to(const Endpoint& endpoint);
/// A timeout for poll().
int milliseconds_until(Instant deadline);

/// A channel on a socket that never blocks.
class Link {
 public:
  Link(Descriptor socket, Channel::Side side, const Secret& secret);

  /// Reads and writes what it can without waiting, and gives the next message if that is whole.
  std::optional<std::string> receive();
  void send(std::string_view message);
  [[nodiscard]] bool can_send() const { return channel_.can_send(); }
  [[nodiscard]] bool has_output() { return !channel_.output().empty(); }
  /// What to wait for, once receive() has given nothing.
  [[nodiscard]] pollfd interest() {
    return {socket_.get(), static_cast<short>(has_output() ? POLLIN | POLLOUT : POLLIN), 0};
  }

 private:
  /// If the peer has gone, receive() finds that out.
  void flush();

  Descriptor socket_;
  Channel channel_;
};

}  // namespace accelvitals::fabric
