#pragma once

#include <cstdint>
#include <map>

#include "base/node_files.hpp"

namespace accelvitals {

/// Watches, with inotify, where a node keeps its libraries, modules and device nodes.
class FileWatches {
 public:
  /// `library_path` holds further folders of libraries, separated by colons.
  FileWatches(NodeFiles node, std::string library_path);

  [[nodiscard]] int descriptor() const { return inotify_.get(); }
  /// The kernel's limits left some folder unwatched.
  [[nodiscard]] bool is_partly_blind() const { return is_partly_blind_; }

  /// The av_event bits of what has changed since the last call.
  std::uint32_t take_events();
  /// Follows folders that have come, gone or been mounted over.
  void refresh();

 private:
  struct Rule {
    std::uint32_t event = 0;
    Strings names;  ///< Patterns. With none, every entry counts.
  };

  void watch(const NodeFiles& tree, const std::string& path, const Rule& rule, std::uint32_t changes);
  void watch_software(const NodeFiles& tree);
  [[nodiscard]] std::uint32_t events_for(int watch, const std::string& name) const;

  NodeFiles node_;
  std::string library_path_;
  Descriptor inotify_;
  std::multimap<int, Rule> rules_;
  bool is_partly_blind_ = false;
};

}  // namespace accelvitals
