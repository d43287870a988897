#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>

#include "base/descriptor.hpp"
#include "base/strings.hpp"

namespace accelvitals {

using FileStatus = struct stat;

/// Reads the files of the node under a root folder. Paths are the node's own: no link leads out of the root.
class NodeFiles {
 public:
  /// An empty root is this machine's.
  explicit NodeFiles(std::string root = {});

  struct Trace {
    std::string path;  ///< The real path, or how far the walk came.
    int error = 0;
    Strings visited;  ///< Every folder, link and file on the way.
  };
  [[nodiscard]] Trace trace(std::string_view path) const;
  [[nodiscard]] std::optional<std::string> real_path(std::string_view path) const;

  [[nodiscard]] const std::string& root() const { return root_; }
  /// The files of a tree that lies within this one.
  [[nodiscard]] NodeFiles subtree(std::string_view path) const;
  /// The name by which this process can reach a path; empty with errno set if it leads nowhere.
  [[nodiscard]] std::string host_path(std::string_view path) const;

  [[nodiscard]] std::optional<FileStatus> status(std::string_view path) const;
  [[nodiscard]] bool exists(std::string_view path) const { return status(path).has_value(); }
  [[nodiscard]] bool is_folder(std::string_view path) const;
  [[nodiscard]] bool is_file(std::string_view path) const;
  [[nodiscard]] std::optional<std::string> link_target(std::string_view path) const;

  /// Opens regular files only: a pipe or device in a file's place neither blocks nor is touched.
  [[nodiscard]] Descriptor open(std::string_view path) const;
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
  std::string root_;
};

bool matches(const std::string& pattern, const std::string& name);

}  // namespace accelvitals
