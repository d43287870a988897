// The ports that the node has now, matched with those that it remembers.
#pragma once

#include "model/rdma/selection.hpp"
#include "rdma_link/memory.hpp"
#include "support/rdma/adapter.hpp"

namespace accelvitals::rdma {

struct Link {
  const Adapter* adapter = nullptr;
  const Port* port = nullptr;
  Use use = Use::jobs;
  PortMemory* memory = nullptr;  ///< Set for job ports.

  [[nodiscard]] Key key(std::string check) const { return {std::move(check), port->name()}; }
  [[nodiscard]] bool serves_jobs() const { return use == Use::jobs && port->is_active(); }
  [[nodiscard]] bool was_seen_active() const { return memory != nullptr && memory->seen_active; }
  /// Whether the two should behave the same: one board type, on one kind of fabric.
  [[nodiscard]] bool is_like(const Link& other) const;
};

struct AbsentPort {
  std::string identity;
  const PortMemory* memory = nullptr;
};

/// Points into the adapters and the memory.
struct Roster {
  std::vector<Link> links;
  std::vector<AbsentPort> gone;
  std::vector<AbsentPort> lent;  ///< To another network namespace, or to a virtual machine.
};

/// Also brings the memory's ports up to date.
Roster make_roster(const NodeFiles& files, const std::vector<Adapter>& adapters, const Selection& selection,
                   Memory& memory);

}  // namespace accelvitals::rdma
