#include "daemon/http/listener.hpp"

#include <sys/resource.h>

#include <atomic>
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

class Listener final : public Server {
 public:
  Listener(Address address, Site site, MakeClient make_client)
      : address_(std::move(address)), site_(std::move(site)), make_client_(std::move(make_client)) {
    const asio::ip::tcp::endpoint endpoint(asio::ip::make_address(address_.host), address_.port);
    acceptor_.open(endpoint.protocol());
    acceptor_.set_option(asio::socket_base::reuse_address(true));
    acceptor_.set_option(asio::socket_base::send_buffer_size(send_buffer_size));
    acceptor_.bind(endpoint);
    acceptor_.listen();
    address_.port = acceptor_.local_endpoint().port();
    accept();
    thread_ = std::thread([this] { io_.run(); });
  }
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener() override {
    io_.stop();
    thread_.join();
  }

  [[nodiscard]] const Address& address() const override { return address_; }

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

  Address address_;
  Site site_;
  MakeClient make_client_;
  asio::io_context io_{1};
  asio::ip::tcp::acceptor acceptor_{io_};
  asio::steady_timer pause_{io_};
  Client::Queue clients_;
  std::atomic<bool> progress_ = true;
  std::thread thread_;
};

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
  try {
    return std::make_unique<Listener>(address, std::move(site), std::move(make_client));
  } catch (const boost::system::system_error& error) {
    throw std::runtime_error(text("cannot listen on {}: {}", address.str(), error.code().message()));
  }
}

}  // namespace accelvitals::http
