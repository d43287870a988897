#pragma once

#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <list>

#include "daemon/http/server.hpp"

namespace accelvitals::http {

namespace asio = boost::asio;
using Error = boost::system::error_code;
using Executor = asio::io_context::executor_type;
using Protocol = asio::generic::stream_protocol;  ///< TCP, or a Unix socket.
using Socket = asio::basic_stream_socket<Protocol, Executor>;

/// A connection, as its listener sees it.
class Client {
 public:
  using Queue = std::list<std::shared_ptr<Client>>;  ///< Longest without a request first.

  virtual ~Client() = default;
  /// It is the last of `queue`, which owns it until it is closed.
  void start(Queue& queue);
  void close();

 protected:
  [[nodiscard]] bool is_open() const { return queue_ != nullptr; }
  void move_to_back() { queue_->splice(queue_->end(), *queue_, place_); }

 private:
  virtual void open() = 0;
  virtual void close_socket() = 0;

  Queue* queue_ = nullptr;
  Queue::iterator place_;
};

using MakeClient = std::function<std::shared_ptr<Client>(Socket, const Site&)>;

/// Accepts connections, and pushes out the oldest when there are too many. Throws if it cannot bind.
std::unique_ptr<Server> listen_on(const Address& address, Site site, MakeClient make_client);
std::unique_ptr<Server> listen_on_socket(const std::string& path, Site site, MakeClient make_client);

}  // namespace accelvitals::http
