// Judges measured copy speeds against a GPU's siblings and its link.
#pragma once

#include "support/nvidia/gpu_access.hpp"

namespace accelvitals::cuda {

/// One kind of copy on one GPU, with its data verified.
struct Speed {
  Key key;
  std::string what;  ///< "from the host"
  double bytes_per_second = 0;
  std::string likeness;              ///< Speeds of one check are compared only where this is the same.
  double link_bytes_per_second = 0;  ///< 0 if the copy does not cross a known link.
};

/// What a PCIe link carries one way; 0 for an unknown generation.
double pcie_bytes_per_second(unsigned generation, unsigned lanes);

Findings judge_speeds(const std::vector<Speed>& speeds);

}  // namespace accelvitals::cuda
