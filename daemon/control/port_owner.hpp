#pragma once

#include <sys/types.h>

#include <cstdint>
#include <vector>

namespace accelvitals::control {

struct Listener {
  uid_t owner = 0;
  std::uint64_t inode = 0;

  bool operator==(const Listener&) const = default;
};

/// The sockets that listen on this TCP port, on any address of this network namespace.
std::vector<Listener> listeners_on(std::uint16_t port);

}  // namespace accelvitals::control
