// The one rule for what this process may run or obey. docs/security.md gives the reasons for its exceptions.
#pragma once

#include <sys/types.h>

#include <set>
#include <string>

#include "base/node_files.hpp"

namespace accelvitals {

/// A path is trusted if only root and this process's user can change it, or any folder or link on the way to it.
/// Each answer says in words who else could, and is empty if nobody can. It remembers what it has found safe, so make a
/// new one to see a change.
class Trust {
 public:
  /// For code that a search has found.
  Trust();
  /// For what the operator has named. It also trusts whoever can replace `program`: they already control this process.
  static Trust like_program(const std::string& program);

  /// The way starts at this process's own root. A folder, or a missing entry, is trusted if nobody else can add to it.
  [[nodiscard]] std::string objection(const NodeFiles& files, std::string_view path) const;
  /// The first objection to any of them.
  [[nodiscard]] std::string objection_to_any(const NodeFiles& files, const Strings& paths) const;
  /// For a folder that is only passed through, so that it may be a sticky one such as /tmp.
  [[nodiscard]] std::string objection_to_passing(const NodeFiles& files, std::string_view folder) const;

 private:
  enum class Use : std::uint8_t { passing, content };

  [[nodiscard]] std::string objection_to_root(const NodeFiles& files) const;
  [[nodiscard]] std::string objection_to_way(const NodeFiles& files, const NodeFiles::Trace& way) const;
  [[nodiscard]] std::string objection_to_entry(const NodeFiles& files, const std::string& entry, Use use) const;
  [[nodiscard]] std::string other_writers(const NodeFiles& files, const std::string& entry,
                                          const FileStatus& status) const;

  std::vector<uid_t> users_;
  std::vector<gid_t> groups_;
  Strings exempt_;
  bool accepts_hidden_owners_ = false;
  mutable std::set<std::string> passable_;  ///< host paths
};

/// What to do about an objection, as a sentence.
inline constexpr const char* way_to_trust =
    "Let only root own and write that path (`chown root`, `chmod go-w`), or use another place.";

}  // namespace accelvitals
