#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "base/node_files.hpp"

namespace accelvitals {

/// Decides whether code may be run: only root and this process's user may be able to replace it.
class Trust {
 public:
  Trust();
  /// Also trusts whoever can replace `program`, since they already control this process.
  static Trust like_program(const std::string& program);

  /// Who else could replace the file or a folder or link on the way to it, in words; empty if nobody.
  [[nodiscard]] std::string objection(const NodeFiles& files, std::string_view path) const;

 private:
  std::vector<uid_t> users_;
  std::vector<gid_t> groups_;
  Strings exempt_;
};

}  // namespace accelvitals
