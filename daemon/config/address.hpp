#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace accelvitals {

/// The most bytes that the path of a Unix socket can have.
inline constexpr std::size_t socket_path_limit = 107;

/// An IP address and a port. Names other than localhost are refused, so that starting never waits for DNS.
struct Address {
  std::string host = "127.0.0.1";
  std::uint16_t port = 19405;

  /// "127.0.0.1:19405", "[::1]:19405", "localhost:19405", or ":19405" for every address.
  static std::optional<Address> parse(std::string_view value);
  static constexpr const char* form =
      "HOST:PORT with an IP address, such as 127.0.0.1:19405, [::1]:19405 or 0.0.0.0:19405";

  [[nodiscard]] std::string str() const;
  /// Where a client on this machine reaches a server that listens here.
  [[nodiscard]] Address for_client() const;

  bool operator==(const Address&) const = default;
};

}  // namespace accelvitals
