// The verdict on each port, as a pure function of the measurements.
#pragma once

#include "accelvitals/finding.hpp"
#include "fabric/facts.hpp"

namespace accelvitals::fabric {

struct Blame {
  Findings of_all;                ///< The summary, and what no one node is the cause of.
  std::vector<Findings> of_node;  ///< Each has the node's name as its subject.
  std::vector<Metric> metrics;
};

Blame blame(const Facts& facts, const Options& options);

/// `why` is a clause: "it did not join".
Finding untested_node(const std::string& name, const std::string& why);

}  // namespace accelvitals::fabric
