// The node's IP routes, as plain values.
#pragma once

#include <cstdint>
#include <string>

namespace accelvitals::rdma {

struct Route {
  std::string interface;
  std::string prefix;  ///< "192.0.2.0/24"
  bool is_default = false;
  bool has_gateway = false;
  std::uint32_t metric = 0;
  std::string lower{};  ///< Where it was looked for: the port's interface that this one is stacked on.
};

}  // namespace accelvitals::rdma
