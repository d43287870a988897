// The GIDs, P_Keys and addresses that a port can send from.
#pragma once

#include <functional>

#include "base/node_files.hpp"
#include "rdma/facts.hpp"

namespace accelvitals::rdma {

struct InterfaceAddress {
  LocalAddress local;
  std::string hardware_address{};  ///< Of the interface, as sysfs spells it.
};

/// The addresses of this network namespace's running interfaces.
std::vector<InterfaceAddress> own_addresses();
/// The entries in use. The table can have holes, so it is read to its end, or to the entry that `is_last`.
std::vector<Gid> read_gids(const NodeFiles& files, const Port& port,
                           const std::function<bool(const Gid&)>& is_last = {});

/// Unless `whole` is set, the GID table is read only as far as an entry that no later one can beat.
PortTables read_port_tables(const NodeFiles& files, const Port& port, const std::vector<InterfaceAddress>& addresses,
                            bool whole = false);

Pkey read_pkey(const NodeFiles& files, const Port& port, std::uint16_t index);
/// The entries that are set; nothing if the port shows no table.
std::optional<std::vector<Pkey>> read_pkeys(const NodeFiles& files, const Port& port);

}  // namespace accelvitals::rdma
