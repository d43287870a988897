#include "daemon/http/server.hpp"

#include "daemon/http/connection.hpp"

namespace accelvitals::http {
namespace {

struct PlainTransport {
  explicit PlainTransport(Socket socket) : stream(std::move(socket)) {}

  static void open(const std::function<void(Error)>& done) { done({}); }
  static void finish(const std::function<void()>& done) { done(); }
  static bool is_current() { return true; }

  TimedStream stream;
};

std::shared_ptr<Client> make_plain_client(Socket socket, const Site& site) {
  return std::make_shared<Connection<PlainTransport>>(site, std::move(socket));
}

}  // namespace

std::unique_ptr<Server> serve_plain(const Address& address, Site site) {
  return listen_on(address, std::move(site), make_plain_client);
}

std::unique_ptr<Server> serve_on_socket(const std::string& path, Site site) {
  return listen_on_socket(path, std::move(site), make_plain_client);
}

}  // namespace accelvitals::http
