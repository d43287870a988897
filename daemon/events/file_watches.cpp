#include "daemon/events/file_watches.hpp"

#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "accelvitals/probe.h"
#include "base/format.hpp"

namespace accelvitals {
namespace {

constexpr std::uint32_t entries_changed = IN_CREATE | IN_DELETE | IN_MOVE | IN_ATTRIB | IN_ONLYDIR;
// Only for software: a probe that closes a device would wake itself.
constexpr std::uint32_t files_changed = entries_changed | IN_CLOSE_WRITE;
constexpr std::uint32_t any_file_event = AV_EVENT_SOFTWARE | AV_EVENT_DEVICE | AV_EVENT_LINK | AV_EVENT_KERNEL_LOG;
constexpr std::size_t watch_limit = 1000;

Strings loader_folders(const NodeFiles& tree) {
  Strings files = tree.glob("/etc/ld.so.conf.d/*.conf");
  files.emplace_back("/etc/ld.so.conf");
  Strings folders;
  for (const auto& file : files) {
    for (const auto& line : lines(tree.read(file, 64 << 10).value_or(""))) {
      if (line.starts_with('/')) folders.emplace_back(trim(before(line, "#")));
    }
  }
  return folders;
}

}  // namespace

FileWatches::FileWatches(WatchedPlaces places)
    : places_(std::move(places)),
      inotify_(::inotify_init1(IN_CLOEXEC | IN_NONBLOCK)),
      // Second, since inotify's EMFILE alone does not tell a shortage from the limit on instances.
      mount_table_(NodeFiles().strict().open(mount_table_file)),
      is_partly_blind_(!inotify_) {
  watch_all();
}

void FileWatches::watch(const NodeFiles& tree, const std::string& path, const Rule& rule, std::uint32_t changes) {
  if (rules_.size() >= watch_limit) return;
  const std::string host_path = tree.host_path(path);
  const int added = ::inotify_add_watch(inotify_.get(), host_path.c_str(), changes | IN_MASK_ADD);
  if (added < 0 && errno == ENOSPC) is_partly_blind_ = true;
  if (added < 0) return;
  rules_.emplace(added, rule);
  watched_[host_path] = added;
  layout_.emplace(rule.event, text("{} {}", added, host_path));  // another folder gets another number
}

void FileWatches::watch_declared(const NodeFiles& tree, std::uint32_t events, const Strings& library_path) {
  for (const auto& [kind, event, places, names] : places_.watches) {
    if ((event & events) == 0) continue;
    Strings folders;
    if (kind == AV_WATCH_FOLDERS) {
      for (const auto& pattern : places) append(folders, tree.glob(pattern));
    } else if (kind == AV_WATCH_LIBRARIES) {
      folders = loader_folders(tree);
      append(folders, places_.driver_library_dirs);
      append(folders, library_path);
    }
    for (const auto& folder : folders)
      watch(tree, folder, {event, names}, event == AV_EVENT_SOFTWARE ? files_changed : entries_changed);
  }
  for (const auto& folder : places_.driver_library_dirs) watch_way_to(tree, folder);
}

void FileWatches::watch_way_to(const NodeFiles& tree, const std::string& folder) {
  std::string above = "/";
  for (const auto& name : split(folder, '/')) {
    if (name.empty()) continue;
    watch(tree, above, {AV_EVENT_SOFTWARE, {name}}, entries_changed);
    above += name + "/";
  }
}

void FileWatches::watch_all() {
  ::lseek(mount_table_.get(), 0, SEEK_SET);
  const auto guard = std::make_shared<MountGuard>(places_.root, read_up_to(mount_table_.get(), mount_table_limit));
  const NodeFiles node = NodeFiles(places_.root, guard).local().strict();
  watch(node, "/dev", {AV_EVENT_KERNEL_LOG, {"kmsg"}}, entries_changed);
  if (node.is_file("/dev/kmsg")) watch(node, "/dev/kmsg", {AV_EVENT_KERNEL_LOG, {}}, IN_MODIFY);
  watch_declared(node, any_file_event, places_.library_path);
  Strings roots;
  if (!places_.driver_root.empty()) roots.push_back(places_.driver_root);
  for (const auto& declared : places_.watches) {
    if (declared.kind != AV_WATCH_ROOTS) continue;
    for (const auto& root : declared.places) add_unique(roots, root);
  }
  for (const auto& root : roots) {
    watch_way_to(node, root);
    if (root != "/" && node.is_folder(root)) watch_declared(node.subtree(root), AV_EVENT_SOFTWARE, {});
  }
  // A mount on an entry of a watched folder, such as one library, counts as a change of that entry.
  for (const auto& [point, mount] : guard->mounts()) {
    const auto folder = watched_.find(parent_folder(point));
    if (folder == watched_.end()) continue;
    layout_.emplace(events_for(folder->second, base_name(point)), text("{} {} {}", mount.device, mount.folder, point));
  }
}

std::uint32_t FileWatches::refresh() {
  auto earlier_rules = std::exchange(rules_, {});
  auto earlier_layout = std::exchange(layout_, {});
  watched_.clear();
  try {
    watch_all();
  } catch (const std::system_error&) {
    rules_ = std::move(earlier_rules);
    layout_ = std::move(earlier_layout);
    is_behind_ = true;
    return 0;
  }
  is_behind_ = false;
  for (const auto& [number, rule] : earlier_rules) {
    if (!rules_.contains(number)) ::inotify_rm_watch(inotify_.get(), number);
  }
  std::vector<Layout::value_type> changes;
  std::ranges::set_symmetric_difference(earlier_layout, layout_, std::back_inserter(changes));
  std::uint32_t events = 0;
  for (const auto& [event, place] : changes) events |= event;
  return events;
}

std::uint32_t FileWatches::events_for(int watch, const std::string& name) const {
  std::uint32_t events = 0;
  for (auto [entry, end] = rules_.equal_range(watch); entry != end; ++entry) {
    const Rule& rule = entry->second;
    if (rule.names.empty() || std::ranges::any_of(rule.names, [&](auto& pattern) { return matches(pattern, name); }))
      events |= rule.event;
  }
  return events;
}

std::uint32_t FileWatches::take_events() {
  std::array<char, 16384> buffer;
  const auto size = static_cast<std::size_t>(std::max<ssize_t>(::read(descriptor(), buffer.data(), buffer.size()), 0));
  std::uint32_t events = 0;
  bool layout_changed = false;
  for (std::size_t at = 0; at + sizeof(inotify_event) <= size;) {
    inotify_event change{};
    std::memcpy(&change, &buffer.at(at), sizeof change);
    at += sizeof change;
    const std::string name = change.len > 0 ? &buffer.at(at) : "";
    at += change.len;
    const std::uint32_t meant = (change.mask & IN_Q_OVERFLOW) != 0 ? any_file_event : events_for(change.wd, name);
    events |= meant;
    layout_changed |= meant != 0 && change.mask != IN_MODIFY;
  }
  if (layout_changed) events |= refresh();
  return events;
}

}  // namespace accelvitals
