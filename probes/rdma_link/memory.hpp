// What the probe keeps from one run to the next.
#pragma once

#include <cstdint>
#include <map>

#include "base/strings.hpp"
#include "base/time.hpp"

namespace accelvitals::rdma {

struct Rise {
  Instant at;
  std::uint64_t amount = 0;
};

struct CounterMemory {
  std::string file{};                    ///< Where `value` came from.
  std::optional<std::uint64_t> value{};  ///< Of the last run, if that could read it.
  Instant read_at{};
  Instant shunned_until{};    ///< It was unreadable, and each attempt can put a line in the kernel log.
  std::vector<Rise> rises{};  ///< Within its limit's period, oldest first.
  std::uint64_t excess = 0;   ///< The worst count for one period, while that is held against the port; else 0.
  Instant held_from{};        ///< When the quiet time began.
  bool has_worked = false;    ///< It was read at least once in this boot.
};

struct PortMemory {
  std::string name;  ///< As last seen, like the next two.
  std::string pci_address;
  std::string interface;
  bool seen_active = false;
  bool is_management = false;
  bool is_virtual_function = false;

  /// The rest lasts for one boot.
  bool was_active = false;
  /// A drop was seen in the port's state, and the counter has yet to show it.
  bool drop_is_owed = false;
  std::map<std::string, CounterMemory> counters;
};

struct Memory {
  static constexpr std::size_t port_limit = 160;

  std::string boot;
  std::string bridges;
  std::map<std::string, PortMemory> ports;  ///< By hardware identity.
  std::optional<Strings> adapters{};        ///< The PCI addresses of the physical ones, at the last run of this boot.

  /// Forgets what counted only in an earlier boot.
  void enter_boot(const std::string& id);

  [[nodiscard]] std::string encode() const;
  /// Leaves out what it cannot read.
  static Memory decode(std::string_view state);
};

}  // namespace accelvitals::rdma
