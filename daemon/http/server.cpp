#include "daemon/http/server.hpp"

#include <sys/resource.h>

#include <atomic>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <list>
#include <thread>

#include "base/format.hpp"
#include "base/strings.hpp"
#include "base/time.hpp"

namespace accelvitals::http {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast::http;
using namespace std::chrono_literals;
using Error = boost::system::error_code;
using Socket = asio::basic_stream_socket<asio::ip::tcp, asio::io_context::executor_type>;

constexpr std::uint32_t header_limit = 8192;
constexpr std::size_t connection_limit = 512;
constexpr std::size_t fewest_connections = 8;
constexpr rlim_t descriptors_kept = 64;
constexpr int send_buffer_size = 64 << 10;  // else the kernel holds megabytes for each client that does not read
constexpr Duration request_time = 5s;
constexpr Duration reply_time = 10s;
constexpr Duration idle_time = 90s;  // longer than a usual scrape interval

/// Leaves the rest of the daemon half the descriptors, or more if they are few. The limit can change while it runs.
std::size_t connections_allowed() {
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  const rlim_t spare = files.rlim_cur - std::min(files.rlim_cur, descriptors_kept);
  return std::clamp<std::size_t>(std::min(spare, files.rlim_cur / 2), fewest_connections, connection_limit);
}

SharedReply refusal(int code, const char* why) {
  return std::make_shared<Reply>(Reply{.code = code, .body = text("{}\n", why)});
}

template <class Text>
std::string_view view(const Text& words) {
  return {words.data(), words.size()};
}

bool accepts_gzip(std::string_view encodings) {
  return std::ranges::any_of(split(encodings, ','), [](const std::string& entry) {
    return lowercase(trim(before(entry, ";"))) == "gzip" && parse_decimal(trim(after(entry, "q="))).value_or(1) > 0;
  });
}

class Connection;
using Connections = std::list<std::shared_ptr<Connection>>;  ///< Longest without a request first.

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Socket socket, Connections& all, const Server::Handler& handler)
      : socket_(std::move(socket)), all_(&all), handler_(&handler) {}

  void start() {
    place_ = all_->insert(all_->end(), shared_from_this());
    read();
  }

  void close() {
    if (!socket_.is_open()) return;
    const auto self = shared_from_this();
    Error ignored;
    socket_.close(ignored);  // NOLINT(bugprone-unused-return-value)
    all_->erase(place_);
  }

  [[nodiscard]] Instant deadline() const { return deadline_; }

 private:
  void read() {
    socket_.async_read_some(asio::buffer(chunk_), [self = shared_from_this()](Error error, std::size_t size) {
      if (error || !self->socket_.is_open()) return self->close();
      if (self->draining_) return self->read();
      self->input_.append(self->chunk_.data(), size);
      self->parse();
    });
  }

  void parse() {
    if (input_.empty()) return read();
    if (!parser_) {
      parser_.emplace().header_limit(header_limit);
      deadline_ = now() + request_time;  // for the whole request: trickling does not extend it
    }
    Error error;
    input_.erase(0, parser_->put(asio::buffer(input_), error));
    if (error == beast::error::need_more) return read();
    if (error == beast::error::header_limit)
      return send(refusal(431, "the request's headers are over 8 KiB"), true, false);
    if (error) return send(refusal(400, "this is not an HTTP request"), true, false);

    const auto& request = parser_->get();
    const bool is_get = request.method() == beast::verb::get;
    if (!is_get && request.method() != beast::verb::head)
      return send(refusal(405, "only GET and HEAD are served"), true, false);
    if (!parser_->is_done()) return send(refusal(413, "a request may have no body"), is_get, false);
    send((*handler_)({view(request.target()), accepts_gzip(view(request[beast::field::accept_encoding]))}), is_get,
         parser_->keep_alive());
  }

  void send(SharedReply reply, bool with_body, bool keep_alive) {
    parser_.reset();
    reply_ = std::move(reply);
    deadline_ = now() + reply_time;
    all_->splice(all_->end(), *all_, place_);
    head_ = text(
        "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nCache-Control: no-store\r\n"
        "X-Content-Type-Options: nosniff\r\nVary: Accept-Encoding\r\nConnection: {}\r\n{}{}\r\n",
        reply_->code, view(beast::obsolete_reason(static_cast<beast::status>(reply_->code))), reply_->content_type,
        reply_->body.size(), keep_alive ? "keep-alive" : "close", reply_->gzipped ? "Content-Encoding: gzip\r\n" : "",
        reply_->code == 405 ? "Allow: GET, HEAD\r\n" : "");
    const std::array<asio::const_buffer, 2> buffers{asio::buffer(head_),
                                                    asio::buffer(reply_->body, with_body ? reply_->body.size() : 0)};
    asio::async_write(socket_, buffers, [self = shared_from_this(), keep_alive](Error error, std::size_t /*size*/) {
      if (error || !self->socket_.is_open()) return self->close();
      self->reply_.reset();
      keep_alive ? self->await_next() : self->drain();
    });
  }

  void await_next() {
    deadline_ = now() + idle_time;
    parse();
  }

  /// Closing with input unread would reset the connection, and the client might lose the reply.
  void drain() {
    Error ignored;
    socket_.shutdown(Socket::shutdown_send, ignored);  // NOLINT(bugprone-unused-return-value)
    draining_ = true;
    deadline_ = now() + 1s;
    read();
  }

  Socket socket_;
  Connections* all_;
  const Server::Handler* handler_;
  Connections::iterator place_;
  Instant deadline_ = now() + request_time;
  bool draining_ = false;
  std::array<char, 512> chunk_{};
  std::string input_;
  std::optional<beast::request_parser<beast::empty_body>> parser_;
  std::string head_;
  SharedReply reply_;
};

}  // namespace

class Server::Listener {
 public:
  Listener(const Address& address, Handler handler) : handler_(std::move(handler)) {
    const asio::ip::tcp::endpoint endpoint(asio::ip::make_address(address.host), address.port);
    acceptor_.open(endpoint.protocol());
    acceptor_.set_option(asio::socket_base::reuse_address(true));
    acceptor_.set_option(asio::socket_base::send_buffer_size(send_buffer_size));
    acceptor_.bind(endpoint);
    acceptor_.listen();
    port_ = acceptor_.local_endpoint().port();
    accept();
    thread_ = std::thread([this] { io_.run(); });
  }
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener() {
    io_.stop();
    thread_.join();
  }

  [[nodiscard]] std::uint16_t port() const { return port_; }

  bool made_progress() {
    const bool progressed = progress_.exchange(false);
    asio::post(io_, [this] { progress_ = true; });
    return progressed;
  }

 private:
  void accept() {
    acceptor_.async_accept(io_, [this](Error error, Socket socket) {
      if (error) {
        pause_.expires_after(50ms);  // out of descriptors: trying again at once would spin
        pause_.async_wait([this](Error /*error*/) {
          // Only now, so that the client who took the last descriptor has had its answer.
          if (!connections_.empty()) connections_.front()->close();
          accept();
        });
        return;
      }
      for (const std::size_t limit = connections_allowed(); connections_.size() >= limit;)
        connections_.front()->close();
      socket.set_option(asio::ip::tcp::no_delay(true), error);  // NOLINT(bugprone-unused-return-value)
      std::make_shared<Connection>(std::move(socket), connections_, handler_)->start();
      if (!std::exchange(sweeping_, true)) sweep_later();
      accept();
    });
  }

  /// One timer serves all deadlines, and stops while nobody is connected.
  void sweep_later() {
    sweep_.expires_after(1s);
    sweep_.async_wait([this](Error /*error*/) {
      const Instant at = now();
      for (auto next = connections_.begin(); next != connections_.end();) {
        Connection& connection = **next++;
        if (connection.deadline() <= at) connection.close();
      }
      sweeping_ = !connections_.empty();
      if (sweeping_) sweep_later();
    });
  }

  asio::io_context io_{1};
  Handler handler_;
  asio::ip::tcp::acceptor acceptor_{io_};
  asio::steady_timer pause_{io_};
  asio::steady_timer sweep_{io_};
  Connections connections_;
  std::uint16_t port_ = 0;
  bool sweeping_ = false;
  std::atomic<bool> progress_ = true;
  std::thread thread_;
};

Server::Server(const Address& address, Handler handler) : address_(address) {
  try {
    listener_ = std::make_unique<Listener>(address, std::move(handler));
  } catch (const boost::system::system_error& error) {
    throw std::runtime_error(text("cannot listen on {}: {}", address.str(), error.code().message()));
  }
  address_.port = listener_->port();
}

Server::~Server() = default;

bool Server::made_progress() { return listener_->made_progress(); }

}  // namespace accelvitals::http
