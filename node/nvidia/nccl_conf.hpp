#pragma once

#include <map>

#include "base/node_files.hpp"

namespace accelvitals {

/// The settings in /etc/nccl.conf. As in NCCL, the first line for a name counts, and quotes are part of a value.
inline std::map<std::string, std::string> read_nccl_conf(const NodeFiles& files) {
  std::map<std::string, std::string> settings;
  const std::string content = files.read("/etc/nccl.conf").value_or("");
  for (const auto& line : lines(without_bom(content)))
    settings.try_emplace(std::string(trim(before(line, "="))), printable(trim(after(line, "=")), 1024));
  return settings;
}

}  // namespace accelvitals
