#pragma once

#include <cstdint>

#include "base/node_files.hpp"

namespace accelvitals {

/// Commands for the node's own package manager. Each comes in backticks, ready for a fix.
class Packages {
 public:
  enum class Family : std::uint8_t { debian, ubuntu, redhat, suse, other };

  explicit Packages(NodeFiles files);

  [[nodiscard]] Family family() const { return family_; }
  [[nodiscard]] bool uses_apt() const { return family_ == Family::debian || family_ == Family::ubuntu; }

  /// "`apt-get install NAMES`", with the names that this family uses.
  [[nodiscard]] std::string install(const Strings& deb_names, const Strings& rpm_names) const;
  /// The same, for packages that may be installed and damaged.
  [[nodiscard]] std::string reinstall(const Strings& deb_names, const Strings& rpm_names) const;
  [[nodiscard]] std::string remove_owner_of(const std::string& path) const;
  /// The command that puts back a file of some package.
  [[nodiscard]] std::string reinstall_owner_of(const std::string& path) const;
  /// The command that finishes an interrupted upgrade.
  [[nodiscard]] std::string repair() const;
  [[nodiscard]] std::string rebuild_initramfs(const std::string& kernel) const;

 private:
  /// The package's name as a word for the shell, or a command substitution that gives it.
  [[nodiscard]] std::string deb_owner_of(const std::string& path) const;

  NodeFiles files_;
  Family family_ = Family::other;
};

}  // namespace accelvitals
