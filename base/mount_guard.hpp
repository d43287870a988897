#pragma once

#include <map>

#include "base/mounts.hpp"

namespace accelvitals {

/// Which network and FUSE mounts a walk along a path may enter.
enum class Reach : std::uint8_t { all, answering, none };

/// Decides whether a walk under a root may enter a mount. It reads the mount table when it is first asked, and tests
/// each file system once, so make a new one to see a change. The root's own file system is always entered.
class MountGuard {
 public:
  struct Unresponsive {
    Mount mount;          ///< Its point is a path of the node.
    std::string trouble;  ///< Completes a sentence about the mount.
  };

  /// `root` is as NodeFiles has it. With no `table`, the kernel's is read.
  explicit MountGuard(std::string root, std::optional<std::string> table = std::nullopt);

  /// For each step of a walk. `host_path` is the root and then a real path.
  bool admits(const std::string& host_path, Reach reach);
  /// The uppermost mount at each point below the root, by host path.
  const std::map<std::string, Mount>& mounts();

  /// The file systems that were tested and not entered.
  [[nodiscard]] const std::vector<Unresponsive>& unresponsive() const { return unresponsive_; }
  /// How often a walk was stopped at one of those. If this grows during a search, its result is incomplete.
  [[nodiscard]] std::size_t refusals() const { return refusals_; }

 private:
  bool answers(const std::string& host_path, Mount mount, const std::string& identity);

  std::string root_;
  std::optional<std::string> table_;
  std::optional<std::map<std::string, Mount>> mounts_;
  std::string own_device_;
  std::map<std::string, bool> answered_;
  std::vector<Unresponsive> unresponsive_;
  std::size_t refusals_ = 0;
};

}  // namespace accelvitals
