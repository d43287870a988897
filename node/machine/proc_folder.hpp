#pragma once

#include "base/node_files.hpp"
#include "node/machine/process.hpp"

namespace accelvitals {

/// The node's /proc. It stays readable after this process has changed its root. Paths are relative to it.
class ProcFolder {
 public:
  explicit ProcFolder(const NodeFiles& files);

  /// Nothing if it has gone. Neither its command line nor its environment is read.
  [[nodiscard]] std::optional<Process> process(int pid);

  /// In ascending order.
  [[nodiscard]] std::vector<int> pids() const;
  [[nodiscard]] Strings list(const std::string& folder) const;
  /// The first 16 KiB; empty if it cannot be read.
  [[nodiscard]] std::string read(const std::string& path) const;
  [[nodiscard]] std::string link_target(const std::string& path) const;

 private:
  Descriptor proc_;
  Descriptor pod_logs_;
  std::optional<Strings> pods_;  ///< Listed when the first pod is met.
};

}  // namespace accelvitals
