#pragma once

#include <cstdint>
#include <map>
#include <set>

#include "base/node_files.hpp"
#include "daemon/protocol/interests.hpp"

namespace accelvitals {

/// What the plugins want watched, and what the config and the caller add to that.
struct WatchedPlaces {
  std::string root;
  std::vector<DeclaredWatch> watches;
  std::string driver_root;
  Strings driver_library_dirs;
  Strings library_path;

  bool operator==(const WatchedPlaces&) const = default;
};

/// Watches those places, and a /dev/kmsg that is a file, with inotify. It enters no network or FUSE mount, so none can
/// block it.
class FileWatches {
 public:
  /// Throws std::system_error if no descriptor is left.
  explicit FileWatches(WatchedPlaces places);

  [[nodiscard]] int descriptor() const { return inotify_.get(); }
  /// Gives POLLPRI when something is mounted or unmounted, after which a refresh is due.
  [[nodiscard]] int mount_descriptor() const { return mount_table_.get(); }
  /// The last refresh found no descriptor left, and kept the earlier watches.
  [[nodiscard]] bool is_behind() const { return is_behind_; }
  /// The kernel's limits left some folder unwatched.
  [[nodiscard]] bool is_partly_blind() const { return is_partly_blind_; }

  /// The av_event bits of what has changed since the last call.
  std::uint32_t take_events();
  /// Follows folders that have come, gone or been mounted over. Gives the av_event bits of those.
  std::uint32_t refresh();

 private:
  struct Rule {
    std::uint32_t event = 0;
    Strings names;  ///< Patterns. With none, every entry counts.
  };

  /// What lies at a watched place, with the event that a change of it means.
  using Layout = std::set<std::pair<std::uint32_t, std::string>>;

  void watch_all();
  void watch(const NodeFiles& tree, const std::string& path, const Rule& rule, std::uint32_t changes);
  void watch_declared(const NodeFiles& tree, std::uint32_t events, const Strings& library_path);
  /// For a folder that may not be there yet: each folder above it, for the next name.
  void watch_way_to(const NodeFiles& tree, const std::string& folder);
  [[nodiscard]] std::uint32_t events_for(int watch, const std::string& name) const;

  WatchedPlaces places_;
  Descriptor inotify_;
  Descriptor mount_table_;
  std::multimap<int, Rule> rules_;
  std::map<std::string, int> watched_;  ///< The watch of each host path.
  Layout layout_;
  bool is_behind_ = false;
  bool is_partly_blind_ = false;
};

}  // namespace accelvitals
