#include "daemon/config/address.hpp"

#include <arpa/inet.h>

#include "base/format.hpp"
#include "base/strings.hpp"

namespace accelvitals {

std::optional<Address> Address::parse(std::string_view value) {
  const auto colon = value.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  std::string host(value.substr(0, colon));
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  if (host.empty()) host = "0.0.0.0";
  if (host == "localhost") host = "127.0.0.1";
  in6_addr ignored{};
  const auto port = parse_integer<std::uint16_t>(value.substr(colon + 1));
  if (!port || ::inet_pton(bracketed ? AF_INET6 : AF_INET, host.c_str(), &ignored) != 1) return std::nullopt;
  return Address{host, *port};
}

std::string Address::str() const {
  return contains(host, ":") ? text("[{}]:{}", host, port) : text("{}:{}", host, port);
}

Address Address::for_client() const { return host == "0.0.0.0" || host == "::" ? Address{"127.0.0.1", port} : *this; }

}  // namespace accelvitals
