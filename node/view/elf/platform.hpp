#pragma once

#include <cstdint>
#include <string>

#include "base/node_files.hpp"

namespace accelvitals {

/// What is compiled into a node's loader: its machine and the folders that it searches last.
struct Platform {
  std::uint16_t machine = 0;  ///< EM_*
  std::string name;           ///< "x86_64"
  std::string loader;         ///< The path of ld.so.
  std::uint32_t cache_flags = 0;
  std::string lib_token{};       ///< What $LIB expands to.
  std::string platform_token{};  ///< What $PLATFORM expands to.
  Strings system_folders{};
  /// Subfolders that are searched before each folder itself, best first.
  Strings cpu_subfolders{};
  std::string config_folder = "/etc";  ///< It has ld.so.cache and ld.so.conf.

  static Platform of(const NodeFiles& files);
  static bool is_this_machine(std::uint16_t machine);
};

}  // namespace accelvitals
