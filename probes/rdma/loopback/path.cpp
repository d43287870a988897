#include "rdma/loopback/path.hpp"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netpacket/packet.h>

#include <cstring>
#include <map>
#include <memory>

#include "base/format.hpp"
#include "rdma/reasons.hpp"
#include "support/rdma/network.hpp"

namespace accelvitals::rdma {
namespace {

constexpr std::uint16_t full_member = 0x8000;
constexpr std::size_t ipv4_offset = 12;

using Addresses = std::vector<LocalAddress>;
using Pkeys = std::vector<std::pair<std::uint16_t, std::uint16_t>>;  ///< Index and key.

std::string spelling_of(const sockaddr_ll& link) {
  const auto& bytes = link.sll_addr;
  return text("{:02x}:{:02x}:{:02x}:{:02x}:{:02x}:{:02x}", bytes[0], bytes[1], bytes[2], bytes[3], bytes[4], bytes[5]);
}

/// Lower is better.
int rank_of(const Address& address) {
  if (address.is_link_local()) return 2;
  return address.is_ipv4() ? 0 : 1;
}

template <class Predicate>
std::optional<LocalAddress> best_address(Addresses addresses, Predicate is_of_port) {
  std::erase_if(addresses, [&](const LocalAddress& each) { return !is_of_port(each.interface); });
  if (addresses.empty()) return std::nullopt;
  return *std::ranges::min_element(addresses, {}, [](const LocalAddress& each) { return rank_of(each.address); });
}

Paths neither(const Reason& reason, const Port& port, const std::string& message) {
  return {found(reason, {"qp_loopback", port.name()}, message), found(reason, {"cm_loopback", port.name()}, message)};
}

Paths blocked(const Reason& reason, const Port& port, std::string message, std::string fix) {
  return {found(reason, {"qp_loopback", port.name()}, std::move(message), std::move(fix)),
          found(reasons::not_run, {"cm_loopback", port.name()}, "Not tested, since no queue pair can be connected.")};
}

std::variant<LocalAddress, Finding> address_or_skip(const Port& port, const std::optional<LocalAddress>& address) {
  if (address) return *address;
  return found(reasons::no_address, {"cm_loopback", port.name()},
               "No running interface of this port has an IP address.");
}

Paths roce_paths(const NodeFiles& files, const Port& port, const Addresses& addresses) {
  // The default GID is there even when the interface has no address.
  const auto is_own = [&](const Gid& gid) {
    return std::ranges::any_of(addresses, [&](const LocalAddress& each) {
      return each.address == gid.address && (each.interface == gid.interface || gid.interface.empty());
    });
  };
  std::vector<Gid> table =
      read_gids(files, port, [&](const Gid& gid) { return gid.is_v2 && gid.address.is_ipv4() && is_own(gid); });
  std::ranges::stable_sort(table, {}, [](const Gid& gid) { return std::pair{rank_of(gid.address), !gid.is_v2}; });
  const auto usable = std::ranges::find_if(table, is_own);
  const auto own = best_address(
      addresses, [&](const auto& name) { return !port.interfaces.empty() && name == port.interfaces.front(); });
  // Under --root, the port's interface and a namesake of it in this namespace can both be in sight.
  const bool is_namesake = own && !is_hardware_address_of(files, port, own->hardware_address);
  if (own && !is_namesake && !own->address.is_link_local() &&
      (usable == table.end() || usable->address.is_link_local())) {
    return blocked(reasons::no_usable_gid, port,
                   text("{} has the address {}, but the GID table of {} has no entry for it.", own->interface,
                        own->address.str(), port.name()),
                   text("Look in `dmesg` for 'unable to add gid': the table may be full, or RoCE off. Then run "
                        "`ip link set {0} down && ip link set {0} up`.",
                        shell_word(own->interface)));
  }
  if (usable != table.end()) {
    const std::string interface = std::ranges::find(addresses, usable->address, &LocalAddress::address)->interface;
    return {QueuePairPath{*usable},
            LocalAddress{usable->address, usable->interface.empty() ? interface : usable->interface}};
  }
  const bool is_elsewhere = !table.empty() && !table.front().address.is_link_local();
  return neither(reasons::no_address, port,
                 is_elsewhere
                     ? text("The port's address {} is in another network namespace.", table.front().address.str())
                     : "The port has no IP address, which RoCE needs.");
}

Pkeys read_pkeys(const NodeFiles& files, const Port& port) {
  const NodeFiles table = files.subtree(port.folder() + "/pkeys");
  Pkeys keys;
  for (const auto& entry : table.list("/")) {
    const auto index = parse_integer<std::uint16_t>(entry);
    const auto key = parse_integer<std::uint16_t>(table.value("/" + entry), 16).value_or(0);
    if (index && key != 0 && key != full_member) keys.emplace_back(*index, key);
  }
  return keys;
}

/// An IPoIB hardware address ends with the port's GUID. A child interface is of use only in a full member's partition.
bool is_ipoib_of(const NodeFiles& files, const std::string& interface, const Gid& gid, const Pkeys& keys) {
  std::string guid;
  for (std::size_t index = 8; index < gid.address.bytes.size(); ++index)
    guid += text(":{:02x}", gid.address.bytes.at(index));
  if (!files.value(interface_folder(interface) + "/address").ends_with(guid)) return false;
  const auto key = parse_integer<std::uint16_t>(files.value(interface_folder(interface) + "/pkey"), 16);
  return !key || std::ranges::count(keys, *key | full_member, &Pkeys::value_type::second) != 0;
}

Paths infiniband_paths(const NodeFiles& files, const Port& port, const Addresses& addresses) {
  const Pkeys keys = read_pkeys(files, port);
  const auto full = std::ranges::find_if(keys, [](const auto& entry) { return (entry.second & full_member) != 0; });
  if (full == keys.end() && files.exists(port.folder() + "/pkeys")) {
    Strings limited;
    for (const auto& [index, key] : keys) limited.push_back(text("{:#06x}", key));
    return blocked(
        reasons::no_usable_pkey, port,
        text("{} is a full member of no partition{}.", port.name(),
             keys.empty() ? "" : ", and a limited one of " + list_in_prose(limited)),
        "Add the port's GUID as a full member in the subnet manager: partitions.conf for OpenSM, or a PKey in UFM.");
  }
  const auto has_guid = [](const Gid& gid) {
    return std::any_of(gid.address.bytes.begin() + 8, gid.address.bytes.end(), [](auto byte) { return byte != 0; });
  };
  const std::vector<Gid> table = read_gids(files, port, has_guid);
  const auto gid = std::ranges::find_if(table, has_guid);
  if (gid == table.end()) {
    return blocked(reasons::no_usable_gid, port, text("{} has no port GUID.", port.name()),
                   "On the host, give the virtual function one with `ip link set PF vf N port_guid GUID`, and bind its "
                   "driver anew.");
  }
  return {QueuePairPath{*gid, full != keys.end() ? full->first : std::uint16_t{0}},
          address_or_skip(
              port, best_address(addresses, [&](const auto& name) { return is_ipoib_of(files, name, *gid, keys); }))};
}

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

bool Address::is_link_local() const { return bytes[0] == 0xfe && (bytes[1] & 0xc0U) == 0x80; }

std::string Address::str() const {
  std::array<char, INET6_ADDRSTRLEN> spelling{};
  ::inet_ntop(is_ipv4() ? AF_INET : AF_INET6, &bytes.at(is_ipv4() ? ipv4_offset : 0), spelling.data(), spelling.size());
  return spelling.data();
}

std::vector<LocalAddress> own_addresses() {
  ifaddrs* first = nullptr;
  if (::getifaddrs(&first) != 0) throw_errno("the node's addresses cannot be listed");
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, ::freeifaddrs);
  Addresses addresses;
  std::map<std::string, std::string> hardware_addresses;  // which are listed first
  for (const ifaddrs* each = first; each != nullptr; each = each->ifa_next) {
    if (each->ifa_addr == nullptr || (each->ifa_flags & IFF_RUNNING) == 0 || (each->ifa_flags & IFF_LOOPBACK) != 0)
      continue;
    const std::string interface(before(each->ifa_name, ":"));  // eth0:1 is a label
    Address address;
    if (each->ifa_addr->sa_family == AF_INET) {
      address.bytes[10] = address.bytes[11] = 0xff;
      std::memcpy(&address.bytes[ipv4_offset], &reinterpret_cast<const sockaddr_in*>(each->ifa_addr)->sin_addr, 4);
    } else if (each->ifa_addr->sa_family == AF_INET6) {
      std::memcpy(address.bytes.data(), &reinterpret_cast<const sockaddr_in6*>(each->ifa_addr)->sin6_addr, 16);
    } else {
      if (each->ifa_addr->sa_family == AF_PACKET)
        hardware_addresses[interface] = spelling_of(*reinterpret_cast<const sockaddr_ll*>(each->ifa_addr));
      continue;
    }
    addresses.push_back({address, interface, hardware_addresses[interface]});
  }
  return addresses;
}

std::vector<Gid> read_gids(const NodeFiles& files, const Port& port, const std::function<bool(const Gid&)>& is_last) {
  const NodeFiles own = files.subtree(port.folder());
  const NodeFiles table = own.subtree("/gids");
  std::vector<Gid> gids;
  for (const auto& entry : table.list("/")) {
    const auto index = parse_integer(entry);
    const auto address = Address::parse(table.value("/" + entry));
    if (!index || !address || *address == Address{}) continue;
    gids.push_back({*index, *address, own.value("/gid_attrs/types/" + entry) == "RoCE v2",
                    own.value("/gid_attrs/ndevs/" + entry)});
    if (is_last && is_last(gids.back())) break;
  }
  return gids;
}

Paths choose_paths(const NodeFiles& files, const Port& port, const std::vector<LocalAddress>& addresses) {
  if (!port.is_active()) return neither(reasons::port_inactive, port, "The port is not active.");
  switch (port.transport) {
    case Transport::roce: return roce_paths(files, port, addresses);
    case Transport::infiniband: return infiniband_paths(files, port, addresses);
    case Transport::iwarp:
      return {found(reasons::not_supported, {"qp_loopback", port.name()},
                    "iWARP connects only through the connection manager."),
              address_or_skip(
                  port, best_address(addresses, [&](const auto& name) { return is_among(name, port.interfaces); }))};
    default:
      return neither(reasons::not_supported, port,
                     "Like EFA, this device has neither reliable connections nor a connection manager.");
  }
}

}  // namespace accelvitals::rdma
