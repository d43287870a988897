#include "daemon/http/client.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "base/format.hpp"

namespace accelvitals::http {
namespace {

namespace asio = boost::asio;
using Error = boost::system::error_code;

constexpr std::size_t reply_limit = 64 << 20;

std::string exchange(const Address& server, const std::string& request, Duration timeout) {
  asio::io_context io(1);
  asio::ip::tcp::socket socket(io);
  std::string received;
  Error outcome = asio::error::timed_out;
  socket.async_connect({asio::ip::make_address(server.host), server.port}, [&](Error error) {
    if (!error) asio::write(socket, asio::buffer(request), error);
    if (error) {
      outcome = error;
      return;
    }
    asio::async_read(socket, asio::dynamic_buffer(received, reply_limit),
                     [&](Error ended, std::size_t /*size*/) { outcome = ended; });
  });
  io.run_for(timeout);
  if (outcome && outcome != asio::error::eof) throw std::runtime_error(outcome.message());
  return received;
}

}  // namespace

Reply get(const Address& server, const std::string& target, Duration timeout) {
  const std::string received =
      exchange(server, text("GET {} HTTP/1.1\r\nHost: {}\r\nConnection: close\r\n\r\n", target, server.str()), timeout);
  boost::beast::http::response_parser<boost::beast::http::string_body> parser;
  parser.eager(true);
  parser.body_limit(reply_limit);
  Error error;
  parser.put(asio::buffer(received), error);
  if (error || !parser.is_done()) throw std::runtime_error("the answer is not a whole HTTP reply");
  return {.code = static_cast<int>(parser.get().result_int()), .body = std::move(parser.get().body())};
}

}  // namespace accelvitals::http
