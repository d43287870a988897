#include "node/machine/numa.hpp"

#include <linux/mempolicy.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <limits>

#include "base/format.hpp"

namespace accelvitals {
namespace {

constexpr unsigned most_numa_nodes = 1024;
constexpr unsigned nodes_per_word = std::numeric_limits<unsigned long>::digits;

}  // namespace

NumaNodes read_numa_nodes(const NodeFiles& files, const Strings& addresses) {
  NumaNodes nodes;
  if (files.glob("/sys/devices/system/node", "node[0-9]*").size() == 1) return nodes;
  for (const auto& address : addresses) {
    const auto node = parse_integer<unsigned>(files.value(text("/sys/bus/pci/devices/{}/numa_node", address)));
    if (node && *node < most_numa_nodes) nodes[address] = *node;
  }
  return nodes;
}

NearMemory::NearMemory(const NumaNodes& nodes, const std::string& address) {
  const auto node = nodes.find(address);
  if (node == nodes.end()) return;
  std::array<unsigned long, most_numa_nodes / nodes_per_word> mask{};
  mask.at(node->second / nodes_per_word) = 1UL << (node->second % nodes_per_word);
  // The kernel reads one bit fewer than it is told.
  is_set_ = ::syscall(SYS_set_mempolicy, MPOL_PREFERRED, mask.data(), most_numa_nodes + 1UL) == 0;
}

NearMemory::~NearMemory() {
  if (is_set_ == true) ::syscall(SYS_set_mempolicy, MPOL_DEFAULT, nullptr, 0UL);
}

}  // namespace accelvitals
