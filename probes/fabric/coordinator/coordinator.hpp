#pragma once

#include "fabric/judge/blame.hpp"
#include "fabric/net/meeting.hpp"

namespace accelvitals::fabric {

struct Summary {
  Findings findings;
  std::vector<Metric> metrics;
};

/// Leads a whole test, and gives each member its own findings. Throws LinkError if it cannot begin.
Summary coordinate(const Meeting& meeting, const Secret& secret, const Traffic& traffic, const Options& options);

}  // namespace accelvitals::fabric
