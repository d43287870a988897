#pragma once

#include "model/rdma/adapter_json.hpp"
#include "model/rdma/network_json.hpp"
#include "rdma_link/facts.hpp"

namespace accelvitals::rdma_link {

ACCELVITALS_JSON(CounterSample, value, error, is_skipped, other_file)
ACCELVITALS_JSON(BondMember, name, mii_status, operstate, link_failures)
ACCELVITALS_JSON(Interface, flags, mtu, is_bond, members)
ACCELVITALS_JSON(PortFacts, name, sm_lid, interface, counters, phy_drops, has_identity, gid, lid, slot)
ACCELVITALS_JSON(PcieRate, gigatransfers, lanes)
ACCELVITALS_JSON(PcieLink, adapter, lower, upper, current, lower_maximum, upper_maximum)
ACCELVITALS_JSON(FormerFunction, address, driver, has_verbs_device)
ACCELVITALS_JSON(ArpSettings, scope, arp_ignore, arp_filter)
ACCELVITALS_JSON(Facts, has_hardware, inventory, ports, former_functions, has_exclusive_namespaces, pcie_links,
                 is_guest, routes, arp)

// A node has up to two thousand counters, and they must fit in a probe's state. So a rise is a pair, and a field that
// has its default is left out.
inline void to_json(nlohmann::json& to, const Rise& rise) { to = nlohmann::json::array({rise.at, rise.amount}); }
inline void from_json(const nlohmann::json& from, Rise& rise) { rise = {from.at(0), from.at(1).get<std::uint32_t>()}; }

inline void to_json(nlohmann::json& to, const CounterHistory& counter) {
  to = nlohmann::json::object();
  const auto put = [&]<class Value>(const char* name, const Value& value) {
    if (value != Value{}) to[name] = value;
  };
  put("other_file", counter.other_file);
  put("value", counter.value);
  put("read_at", counter.read_at);
  put("retry_at", counter.retry_at);
  if (!counter.rises.empty()) to["rises"] = counter.rises;
  put("excess", counter.excess);
  put("held_from", counter.held_from);
  put("has_worked", counter.has_worked);
}

inline void from_json(const nlohmann::json& from, CounterHistory& counter) {
  const auto get = [&]<class Value>(const char* name, Value& value) { value = from.value(name, Value{}); };
  get("other_file", counter.other_file);
  get("value", counter.value);
  get("read_at", counter.read_at);
  get("retry_at", counter.retry_at);
  get("rises", counter.rises);
  get("excess", counter.excess);
  get("held_from", counter.held_from);
  get("has_worked", counter.has_worked);
  counter.rises.resize(std::min(counter.rises.size(), CounterHistory::rise_limit));
}

ACCELVITALS_JSON(PortHistory, name, pci_address, interface, seen_active, is_management, is_virtual_function, was_active,
                 awaits_counted_drop, counters, is_general_purpose, proven_drops, member_drops, identified_at)
ACCELVITALS_JSON(State, boot_id, bridge_marks, ports, adapters)

}  // namespace accelvitals::rdma_link
