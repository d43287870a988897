#pragma once

#include "fabric/coordinator/members.hpp"

namespace accelvitals::fabric {

/// How long members may take.
struct Patience {
  Duration for_answer;   ///< Beyond the time for sending.
  Duration for_sending;  ///< For each leg, since a node with few processors runs one after another.
};

/// Has the members run these tests at the same time, and fills in the results.
void run_turn(Members& members, const Facts& facts, const Patience& patience, Tests& tests);

}  // namespace accelvitals::fabric
