// The ports that the node has now, matched with those that it remembers.
#pragma once

#include "model/judgement.hpp"
#include "rdma_link/facts.hpp"

namespace accelvitals::rdma_link {

struct Link {
  const Adapter* adapter = nullptr;
  const Port* port = nullptr;
  const PortFacts* facts = nullptr;  ///< Never null, but empty for a port of which no more was read.
  Use use = Use::jobs;
  PortHistory* history = nullptr;  ///< Set for job ports.

  [[nodiscard]] Key key(std::string check) const { return {std::move(check), port->name()}; }
  [[nodiscard]] bool serves_jobs() const { return use == Use::jobs && port->is_active(); }
  [[nodiscard]] bool was_seen_active() const { return history != nullptr && history->seen_active; }
  /// Whether the two should behave the same: one board type, on one kind of fabric.
  [[nodiscard]] bool is_like(const Link& other) const;
};

struct AbsentPort {
  std::string identity;
  const PortHistory* history = nullptr;
};

/// Points into the facts and the state.
struct Roster {
  std::vector<Link> links;
  std::vector<AbsentPort> gone;
  std::vector<AbsentPort> lent;  ///< To another network namespace, or to a virtual machine.
};

/// Forgets what counted only in an earlier boot, and the ports that an operator has cleared.
void forget_outdated(State& state, const Context& context);

/// Also brings the state's ports up to date. Throws std::length_error for more than 4096 ports.
Roster make_roster(const Facts& facts, const PortFilter& filter, State& state);

}  // namespace accelvitals::rdma_link
