// The GID, P_Key and address on which a port can reach itself. They are chosen by content, since indices move.
#pragma once

#include <array>
#include <functional>
#include <variant>

#include "accelvitals/finding.hpp"
#include "support/rdma/adapter.hpp"

namespace accelvitals::rdma {

/// An IP address or a GID. IPv4 is mapped into IPv6, as in a GID table.
struct Address {
  std::array<std::uint8_t, 16> bytes{};

  static std::optional<Address> parse(const std::string& spelling);
  [[nodiscard]] bool is_ipv4() const;
  [[nodiscard]] bool is_link_local() const;
  [[nodiscard]] std::string str() const;
  bool operator==(const Address&) const = default;
};

struct LocalAddress {
  Address address;
  std::string interface;
  std::string hardware_address{};  ///< Of the interface, as sysfs spells it.
};

struct Gid {
  int index = 0;
  Address address;
  bool is_v2 = false;
  std::string interface;
};

/// The addresses of this network namespace's running interfaces.
std::vector<LocalAddress> own_addresses();
/// The entries in use. The table can have holes, so it is read to its end, or to the entry that `is_last`.
std::vector<Gid> read_gids(const NodeFiles& files, const Port& port,
                           const std::function<bool(const Gid&)>& is_last = {});

struct QueuePairPath {
  Gid gid;
  std::uint16_t pkey_index = 0;
};

/// For each loopback, what to run it on, or the finding that stands in its place.
struct Paths {
  std::variant<QueuePairPath, Finding> queue_pair;
  std::variant<LocalAddress, Finding> cm;
};

Paths choose_paths(const NodeFiles& files, const Port& port, const std::vector<LocalAddress>& addresses);

}  // namespace accelvitals::rdma
