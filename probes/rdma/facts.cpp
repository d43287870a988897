#include "rdma/facts.hpp"

#include <arpa/inet.h>

#include "base/format.hpp"

namespace accelvitals::rdma {
namespace {

constexpr std::size_t ipv4_offset = 12;

}  // namespace

std::optional<Address> Address::parse(const std::string& spelling) {
  Address address;
  const std::string mapped = contains(spelling, ":") ? spelling : "::ffff:" + spelling;
  if (::inet_pton(AF_INET6, mapped.c_str(), address.bytes.data()) != 1) return std::nullopt;
  return address;
}

bool Address::is_ipv4() const {
  constexpr std::array<std::uint8_t, ipv4_offset> prefix{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
  return std::equal(prefix.begin(), prefix.end(), bytes.begin());
}

bool Address::has_guid() const {
  return std::any_of(bytes.begin() + 8, bytes.end(), [](auto byte) { return byte != 0; });
}

std::string Address::str() const {
  std::array<char, INET6_ADDRSTRLEN> spelling{};
  ::inet_ntop(is_ipv4() ? AF_INET : AF_INET6, &bytes.at(is_ipv4() ? ipv4_offset : 0), spelling.data(), spelling.size());
  return spelling.data();
}

Strings ProviderLayout::candidates(const std::string& provider) const {
  if (provider.starts_with('/')) return {provider + suffix};
  const std::string name = text("lib{}{}", provider, suffix);
  return provider_folder.empty() ? Strings{name} : Strings{text("{}/{}", provider_folder, name), name};
}

std::string ProviderLayout::entry_for(const std::string& provider) const {
  const auto entry = std::ranges::find_if(
      configured, [&](const auto& name) { return name == provider || name.ends_with("/lib" + provider); });
  return entry != configured.end() ? *entry : "";
}

std::string Provider::abi_complaint(const std::string& device) const {
  for (const auto& line : lines(printed)) {
    if (contains(line, "kernel ABI") && (line.ends_with(device) || contains(line, device + " "))) return line;
  }
  return "";
}

}  // namespace accelvitals::rdma
