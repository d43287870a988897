#include "daemon/http/server.hpp"

#include "daemon/http/connection.hpp"

namespace accelvitals::http {
namespace {

struct PlainTransport {
  explicit PlainTransport(Socket socket) : stream(std::move(socket)) {}

  static void open(const std::function<void(Error)>& done) { done({}); }
  static void finish(const std::function<void()>& done) { done(); }
  static bool is_current() { return true; }

  TcpStream stream;
};

}  // namespace

std::unique_ptr<Server> serve_plain(const Address& address, Site site) {
  return listen_on(address, std::move(site), [](Socket socket, const Site& served) {
    return std::make_shared<Connection<PlainTransport>>(served, std::move(socket));
  });
}

}  // namespace accelvitals::http
