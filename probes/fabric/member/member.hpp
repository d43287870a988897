#pragma once

#include "fabric/net/meeting.hpp"

namespace accelvitals::fabric {

/// The node's RDMA ports, as the coordinator's orders use them.
class Ports {
 public:
  Ports() = default;
  Ports(const Ports&) = delete;
  Ports& operator=(const Ports&) = delete;
  virtual ~Ports() = default;

  /// Gives the ports, or else the node's absence.
  virtual Answer survey(const Traffic& traffic) = 0;
  /// Does one stage of a turn, and gives a result for each leg. Throws LinkError if the order makes no sense.
  virtual std::vector<LegResult> work(const Order& order) = 0;
};

/// Follows the coordinator to the end of a test, and returns this node's findings. Throws LinkError.
Findings take_part(const Meeting& meeting, const Secret& secret, const Join& join, Ports& ports);

}  // namespace accelvitals::fabric
