#include "cuda/deep/transfer_verdict.hpp"

#include "base/format.hpp"
#include "cuda/deep/pattern.hpp"
#include "cuda/reasons.hpp"

namespace accelvitals::cuda {
namespace {

// Healthy GPUs reach about 80% of their link, and less from a far NUMA node. Half the lanes give 50%.
constexpr double least_of_siblings = 0.55;
constexpr double least_of_link = 0.35;

/// The median, or the faster of the middle two; 0 with no sibling.
double speed_of_siblings(const Speed& speed, const std::vector<Speed>& speeds) {
  std::vector<double> others;
  for (const auto& other : speeds) {
    if (&other != &speed && other.key.check == speed.key.check && other.likeness == speed.likeness)
      others.push_back(other.bytes_per_second);
  }
  std::ranges::sort(others);
  return others.empty() ? 0 : others[others.size() / 2];
}

Finding judge_speed(const Speed& speed, double siblings) {
  const std::string rate = speed_text(speed.bytes_per_second);
  std::string yardstick;
  if (speed.bytes_per_second < least_of_siblings * siblings) {
    yardstick = "its siblings reach " + speed_text(siblings);
  } else if (speed.bytes_per_second < least_of_link * speed.link_bytes_per_second) {
    yardstick = "its PCIe link carries " + speed_text(speed.link_bytes_per_second);
  } else {
    return passed(speed.key, text("Copies {} are right, at {}.", speed.what, rate));
  }
  return found(reasons::bandwidth_low, speed.key,
               text("GPU {} copies {} at {}, where {}.", speed.key.device, speed.what, rate, yardstick),
               text("Look at its clocks and links with `nvidia-smi -q -i {0}` and `lspci -vv -s {0}`. Reseat it if a "
                    "link is degraded.",
                    speed.key.device));
}

}  // namespace

double pcie_bytes_per_second(unsigned generation, unsigned lanes) {
  constexpr std::array per_lane{0.0, 0.25e9, 0.5e9, 0.985e9, 1.969e9, 3.938e9, 7.563e9};
  return generation < per_lane.size() ? per_lane.at(generation) * lanes : 0;
}

Findings judge_speeds(const std::vector<Speed>& speeds) {
  Findings findings;
  for (const auto& speed : speeds) {
    findings.push_back(judge_speed(speed, speed_of_siblings(speed, speeds))
                           .with("bytes_per_second", text("{:.0f}", speed.bytes_per_second)));
  }
  return findings;
}

}  // namespace accelvitals::cuda
