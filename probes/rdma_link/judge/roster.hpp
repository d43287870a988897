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
  bool is_idle = false;            ///< Between two pods.
  PortHistory* history = nullptr;  ///< Set for a port that is judged, unless it comes and goes.

  [[nodiscard]] Key key(std::string check) const { return {std::move(check), port->name()}; }
  /// A general-purpose NIC may carry jobs all the same, so its faults warn.
  [[nodiscard]] bool is_judged() const { return use == Use::jobs || use == Use::general_purpose; }
  [[nodiscard]] bool serves_jobs() const { return use == Use::jobs && port->is_active(); }
  [[nodiscard]] bool was_seen_active() const { return history != nullptr && history->seen_active; }
  [[nodiscard]] bool is_like(const Link& other) const {
    return are_alike(*adapter, *port, *other.adapter, *other.port);
  }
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

/// A finding about a general-purpose NIC, which cannot fail the node.
Finding lowered(Finding finding);

/// Forgets what counted only in an earlier boot, and the ports that an operator has cleared.
void forget_outdated(State& state, const Context& context);

/// Also brings the state's ports up to date. Throws std::length_error for more than 4096 ports.
Roster make_roster(const Facts& facts, const Options& options, State& state);

}  // namespace accelvitals::rdma_link
