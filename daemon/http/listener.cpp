#include "daemon/http/listener.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <atomic>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <thread>

#include "base/format.hpp"

namespace accelvitals::http {
namespace {

constexpr std::size_t connection_limit = 512;
constexpr std::size_t fewest_connections = 8;
constexpr rlim_t descriptors_kept = 64;
constexpr int send_buffer_size = 64 << 10;  // else the kernel holds megabytes for each client that does not read

/// Leaves the rest of the daemon half the descriptors, or more if they are few. The limit can change while it runs.
std::size_t connections_allowed(std::size_t share) {
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  const rlim_t spare = files.rlim_cur - std::min(files.rlim_cur, descriptors_kept);
  return std::max(std::min<std::size_t>({spare, files.rlim_cur / 2, connection_limit}) / share, fewest_connections);
}

using Acceptor = asio::basic_socket_acceptor<Protocol>;

/// Returns the address, with the port that was chosen.
std::string bind_port(Acceptor& acceptor, Address address) {
  const asio::ip::tcp::endpoint endpoint(asio::ip::make_address(address.host), address.port);
  asio::ip::tcp::acceptor bound(acceptor.get_executor(), endpoint.protocol());
  bound.set_option(asio::socket_base::reuse_address(true));
  bound.bind(endpoint);
  address.port = bound.local_endpoint().port();
  acceptor.assign(endpoint.protocol(), bound.release());
  return address.str();
}

/// What a killed daemon leaves behind.
bool is_dead_socket(Acceptor& acceptor, const asio::local::stream_protocol::endpoint& endpoint) {
  struct stat status{};
  if (::lstat(endpoint.path().c_str(), &status) != 0 || !S_ISSOCK(status.st_mode)) return false;
  asio::local::stream_protocol::socket trial(acceptor.get_executor(), endpoint.protocol());
  trial.native_non_blocking(true);
  // Asio's own connect would wait for a listener that does not accept.
  return ::connect(trial.native_handle(), endpoint.data(), static_cast<socklen_t>(endpoint.size())) != 0 &&
         errno == ECONNREFUSED;
}

std::string bind_socket(Acceptor& acceptor, const std::string& path) {
  const asio::local::stream_protocol::endpoint endpoint(path);
  if (is_dead_socket(acceptor, endpoint)) ::unlink(path.c_str());
  acceptor.open(endpoint.protocol());
  acceptor.bind(endpoint);
  if (::fchmodat(AT_FDCWD, path.c_str(), 0666, AT_SYMLINK_NOFOLLOW) != 0)
    throw boost::system::system_error(errno, boost::system::system_category());
  return path;
}

class Listener final : public Server {
 public:
  using Bind = std::function<std::string(Acceptor&)>;

  Listener(const Bind& bind, Site site, MakeClient make_client)
      : site_(std::move(site)), make_client_(std::move(make_client)), address_(bind(acceptor_)) {
    acceptor_.set_option(asio::socket_base::send_buffer_size(send_buffer_size));
    acceptor_.listen();
    accept();
    thread_ = std::thread([this] { io_.run(); });
  }
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener() override {
    io_.stop();
    thread_.join();
  }

  [[nodiscard]] const std::string& address() const override { return address_; }

  bool made_progress() override {
    const bool progressed = progress_.exchange(false);
    asio::post(io_, [this] { progress_ = true; });
    return progressed;
  }

 private:
  void accept() {
    acceptor_.async_accept(io_, [this](Error error, Socket socket) {
      if (error) {
        pause_.expires_after(std::chrono::milliseconds(50));  // out of descriptors: trying again at once would spin
        pause_.async_wait([this](Error /*error*/) {
          // Only now, so that the client who took the last descriptor has had its answer.
          if (!clients_.empty()) clients_.front()->close();
          accept();
        });
        return;
      }
      for (const std::size_t limit = connections_allowed(site_.share); clients_.size() >= limit;)
        clients_.front()->close();
      socket.set_option(asio::ip::tcp::no_delay(true), error);  // NOLINT(bugprone-unused-return-value)
      clients_.emplace_back(make_client_(std::move(socket), site_))->start(clients_);
      accept();
    });
  }

  Site site_;
  MakeClient make_client_;
  asio::io_context io_{1};
  Acceptor acceptor_{io_};
  std::string address_;
  asio::steady_timer pause_{io_};
  Client::Queue clients_;
  std::atomic<bool> progress_ = true;
  std::thread thread_;
};

std::unique_ptr<Server> start_listener(const std::string& place, const Listener::Bind& bind, Site site,
                                       MakeClient make_client) {
  try {
    return std::make_unique<Listener>(bind, std::move(site), std::move(make_client));
  } catch (const boost::system::system_error& error) {
    throw std::runtime_error(text("cannot listen on {}: {}", place, error.code().message()));
  }
}

}  // namespace

void Client::start(Queue& queue) {
  queue_ = &queue;
  place_ = std::prev(queue.end());
  open();
}

void Client::close() {
  if (!is_open()) return;
  close_socket();
  std::exchange(queue_, nullptr)->erase(place_);  // last, since it may destroy this
}

std::unique_ptr<Server> listen_on(const Address& address, Site site, MakeClient make_client) {
  const auto bind = [&](Acceptor& acceptor) { return bind_port(acceptor, address); };
  return start_listener(address.str(), bind, std::move(site), std::move(make_client));
}

std::unique_ptr<Server> listen_on_socket(const std::string& path, Site site, MakeClient make_client) {
  const auto bind = [&](Acceptor& acceptor) { return bind_socket(acceptor, path); };
  return start_listener(path, bind, std::move(site), std::move(make_client));
}

}  // namespace accelvitals::http
