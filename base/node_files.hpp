#pragma once

#include <sys/stat.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/descriptor.hpp"
#include "base/mount_guard.hpp"
#include "base/strings.hpp"

namespace accelvitals {

using FileStatus = struct stat;

/// Reads the files of the node under a root folder. Paths are the node's own: no link leads out of the root.
/// Files are reached by descriptor, so that also holds while another user changes the tree.
class NodeFiles {
 public:
  /// An empty root is this machine's.
  explicit NodeFiles(std::string root = {});
  /// Its views and subtrees share the guard, which must be for the same root.
  NodeFiles(std::string root, std::shared_ptr<MountGuard> guard);

  /// A view for searches that can do without a place: a path into a network or FUSE mount that does not answer leads
  /// nowhere, with EHOSTDOWN. Files that have no guard wait for every mount, in each view.
  [[nodiscard]] NodeFiles guarded() const { return reaching(Reach::answering); }
  /// A view that enters no network or FUSE mount at all.
  [[nodiscard]] NodeFiles local() const { return reaching(Reach::none); }
  /// A view that throws std::system_error when no descriptor is left, so that nothing seems missing or empty for that.
  [[nodiscard]] NodeFiles strict() const;
  [[nodiscard]] const MountGuard* guard() const { return guard_.get(); }
  /// Grows whenever a guarded view meets a mount that does not answer.
  [[nodiscard]] std::size_t refusals() const { return guard_ ? guard_->refusals() : 0; }

  struct Trace {
    std::string path;  ///< The real path, or how far the walk came.
    int error = 0;
    Strings visited;  ///< Every folder, link and file on the way.
  };
  [[nodiscard]] Trace trace(std::string_view path) const;
  [[nodiscard]] std::optional<std::string> real_path(std::string_view path) const;

  [[nodiscard]] const std::string& root() const { return root_; }
  /// The files of a tree that lies within this one. It holds that folder open, so do not keep it for long.
  [[nodiscard]] NodeFiles subtree(std::string_view path) const;
  /// The name by which this process can reach a path; empty with errno set if it leads nowhere. By the time it is
  /// used, it may lead elsewhere if another user can write to the tree.
  [[nodiscard]] std::string host_path(std::string_view path) const;

  [[nodiscard]] std::optional<FileStatus> status(std::string_view path) const;
  [[nodiscard]] bool exists(std::string_view path) const { return status(path).has_value(); }
  [[nodiscard]] bool is_folder(std::string_view path) const;
  [[nodiscard]] bool is_file(std::string_view path) const;
  [[nodiscard]] std::optional<std::string> link_target(std::string_view path) const;

  /// Opens regular files only: a pipe or device in a file's place neither blocks nor is touched.
  [[nodiscard]] Descriptor open(std::string_view path) const;
  /// Opens with these flags, but only a file that `is_right` accepts. Any other is not touched, and gives EINVAL.
  [[nodiscard]] Descriptor open_if(std::string_view path, int flags,
                                   const std::function<bool(const FileStatus&)>& is_right) const;
  [[nodiscard]] Descriptor open_folder(std::string_view path) const;
  /// Holds a file of any kind without opening it (O_PATH).
  [[nodiscard]] Descriptor locate(std::string_view path) const;
  /// The first `limit` bytes.
  [[nodiscard]] std::optional<std::string> read(std::string_view path, std::size_t limit = 1 << 20) const;
  /// The last `limit` bytes.
  [[nodiscard]] std::string read_tail(std::string_view path, std::size_t limit) const;
  /// The first line, trimmed; empty if it cannot be read.
  [[nodiscard]] std::string value(std::string_view path) const;

  /// Names in a folder, in natural order.
  [[nodiscard]] Strings list(std::string_view folder) const;
  /// The entries, dangling links included, that match an absolute pattern with shell wildcards.
  [[nodiscard]] Strings glob(std::string_view pattern) const;
  /// The paths in `folder` whose names match. The folder itself is no pattern.
  [[nodiscard]] Strings glob(const std::string& folder, std::string_view pattern) const;

 private:
  [[nodiscard]] NodeFiles reaching(Reach reach) const;
  [[nodiscard]] bool may_enter(const std::string& host_path) const;
  [[nodiscard]] bool is_plain() const { return root_.empty() && reach_ == Reach::all; }
  [[nodiscard]] Descriptor resolve(std::string_view path, int flags) const;
  [[nodiscard]] Descriptor resolve_traced(std::string_view path, int flags) const;
  [[nodiscard]] std::shared_ptr<const Descriptor> top() const;
  [[nodiscard]] Descriptor unless_short(Descriptor file, std::string_view path) const;

  std::string root_;
  std::shared_ptr<const Descriptor> top_;  ///< Of a subtree.
  std::shared_ptr<MountGuard> guard_;
  Reach reach_ = Reach::all;
  bool is_strict_ = false;
};

}  // namespace accelvitals
