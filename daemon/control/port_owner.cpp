#include "daemon/control/port_owner.hpp"

#include <fstream>

#include "base/strings.hpp"

namespace accelvitals::control {

std::vector<Listener> listeners_on(std::uint16_t port) {
  enum Column : std::uint8_t { local_address = 1, state = 3, uid = 7, inode = 9 };
  std::vector<Listener> listeners;
  for (const char* path : {"/proc/net/tcp", "/proc/net/tcp6"}) {
    std::ifstream table(path);
    for (std::string line; std::getline(table, line);) {
      const Strings row = words(line);
      if (row.size() <= inode || row[state] != "0A") continue;
      if (parse_integer<std::uint16_t>(after(row[local_address], ":"), 16) != port) continue;
      listeners.push_back({parse_integer<uid_t>(row[uid]).value_or(static_cast<uid_t>(-1)),
                           parse_integer<std::uint64_t>(row[inode]).value_or(0)});
    }
  }
  return listeners;
}

}  // namespace accelvitals::control
