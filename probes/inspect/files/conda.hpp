// What the packages of conda environments say that they installed.
#pragma once

#include <map>

#include "base/node_files.hpp"

namespace accelvitals::inspect {

/// The conda environment that a path lies in; empty if none.
std::string conda_prefix_of(const NodeFiles& files, const std::string& path);
/// "`conda VERB -p PREFIX ARGUMENTS`". The arguments must be quoted already.
std::string conda_command(std::string_view verb, const std::string& prefix, std::string_view arguments);

struct CondaPackage {
  std::string prefix;
  std::string name;
  std::string version;

  /// Commands, in backquotes.
  [[nodiscard]] std::string reinstall() const;
  [[nodiscard]] std::string update() const;
};

/// Reads an environment's conda-meta when it is first asked about.
class CondaRecords {
 public:
  /// By the path of each library.
  using Owners = std::map<std::string, CondaPackage>;

  explicit CondaRecords(NodeFiles files) : files_(std::move(files)) {}

  /// Of the environment that a path lies in.
  const Owners& around(const std::string& path);
  /// Null for a library that conda did not install.
  const CondaPackage* owner_of(const std::string& path);

 private:
  NodeFiles files_;
  std::map<std::string, Owners> by_prefix_;
};

}  // namespace accelvitals::inspect
