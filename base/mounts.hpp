#pragma once

#include "base/strings.hpp"

namespace accelvitals {

inline constexpr const char* mount_table_file = "/proc/self/mountinfo";
inline constexpr std::size_t mount_table_limit = 64 << 20;

/// One line of the kernel's mount table.
struct Mount {
  std::string device;  ///< "0:52". Every mount of one file system has the same.
  std::string folder;  ///< The part of the file system that is mounted.
  std::string point;
  std::string type;
  std::string source;
  bool mounts_its_entries = false;  ///< An automounter's folder, where looking up a name starts a mount.

  /// A server or a program answers for it, so a call into it may never return.
  [[nodiscard]] bool is_remote() const;
};

/// In the table's order, where a mount comes after those that it covers. Malformed lines are left out.
std::vector<Mount> parse_mounts(std::string_view table);

}  // namespace accelvitals
