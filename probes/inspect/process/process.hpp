// What /proc tells of a running process.
#pragma once

#include <cstdint>
#include <map>

#include "base/node_files.hpp"

namespace accelvitals::inspect {

struct MappedFile {
  std::string path;
  dev_t device = 0;
  ino_t inode = 0;
  bool is_deleted = false;
};

struct Credentials {
  uid_t user = 0;
  std::vector<gid_t> groups;
  std::uint64_t capabilities = 0;

  [[nodiscard]] bool has(unsigned capability) const { return (capabilities >> capability) % 2 != 0; }
  /// Going by the owner and the mode.
  [[nodiscard]] bool may_read_and_write(const FileStatus& file) const;
};

struct Process {
  int id = 0;
  std::string name;
  std::string program;  ///< Empty if it was deleted since.
  NodeFiles files;      ///< As its mount namespace shows them.
  std::map<std::string, std::string> variables;
  std::vector<MappedFile> libraries;
  Credentials credentials;
  /// Capabilities in a user namespace of its own lift no limit of the node.
  bool is_in_user_namespace = false;
  /// In bytes; nothing if it cannot be read.
  std::optional<std::uint64_t> memlock;
  /// In seconds since 1970; nothing if it cannot be told.
  std::optional<double> started;

  static constexpr std::uint64_t unlimited = UINT64_MAX;
};

/// Nothing, with errno set, if there is no such process or it may not be looked at.
std::optional<Process> read_process(const NodeFiles& node, int id);

/// The libraries in the text of /proc/PID/maps, each once.
std::vector<MappedFile> parse_maps(std::string_view maps);
Credentials parse_credentials(std::string_view status);
/// The soft limit, from the text of /proc/PID/limits.
std::optional<std::uint64_t> parse_memlock(std::string_view limits);

}  // namespace accelvitals::inspect
