#pragma once

#include <functional>
#include <map>

#include "daemon/config/address.hpp"
#include "daemon/http/message.hpp"

namespace accelvitals::http {

using Headers = std::map<std::string, std::string>;

/// Decides who gets an answer. The server's thread calls it.
class Gate {
 public:
  /// Takes the refusal, or null to let the request in. Any thread may call it.
  using Decided = std::function<void(SharedReply)>;

  virtual ~Gate() = default;
  virtual void admit(std::string_view authorization, Decided decided) = 0;
  /// For every reply.
  [[nodiscard]] virtual Headers headers() const = 0;
};

/// What a server serves.
struct Site {
  std::function<SharedReply(const Request&)> answer;  ///< Called on the server's thread.
  Gate* gate = nullptr;
  /// The server takes one part in this many of the connections that the daemon can afford.
  std::size_t share = 1;
};

/// A read-only HTTP/1.1 server on a thread of its own. docs/http.md lists its limits.
class Server {
 public:
  virtual ~Server() = default;

  /// HOST:PORT, with the port that was chosen if 0 was asked for; or a socket's path.
  [[nodiscard]] virtual const std::string& address() const = 0;
  /// Whether the server's thread has done any work since the last call. Gives it some to do.
  virtual bool made_progress() = 0;
};

/// Binds at once, and throws if it cannot.
std::unique_ptr<Server> serve_plain(const Address& address, Site site);
/// The same on a Unix socket, which anyone who can reach its folder may open. It replaces a dead socket at `path`.
std::unique_ptr<Server> serve_on_socket(const std::string& path, Site site);

}  // namespace accelvitals::http
