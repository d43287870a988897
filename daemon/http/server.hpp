#pragma once

#include <functional>

#include "daemon/config/address.hpp"
#include "daemon/http/message.hpp"

namespace accelvitals::http {

/// A read-only HTTP/1.1 server on a thread of its own. docs/http.md lists its limits.
class Server {
 public:
  using Handler = std::function<SharedReply(const Request&)>;

  /// Binds at once, and throws if it cannot. `handler` is called on the server's thread.
  Server(const Address& address, Handler handler);
  ~Server();

  /// With the port that was chosen, if 0 was asked for.
  [[nodiscard]] const Address& address() const { return address_; }
  /// Whether the server's thread has done any work since the last call. Gives it some to do.
  bool made_progress();

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
  Address address_;
};

}  // namespace accelvitals::http
