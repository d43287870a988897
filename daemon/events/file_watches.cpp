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
// Not for /dev, where a probe that closes a device would wake itself.
constexpr std::uint32_t files_changed = entries_changed | IN_CLOSE_WRITE;
constexpr std::uint32_t any_file_event = AV_EVENT_SOFTWARE | AV_EVENT_DEVICE | AV_EVENT_KERNEL_LOG;
constexpr std::size_t watch_limit = 1000;
constexpr const char* operator_driver_root = "/run/nvidia/driver";

// Anything else that is written there, such as a log, is no reason to test the GPUs.
constexpr const char* libraries = "*.so* nvidia modules firmware libibverbs *-linux-gnu";

struct WatchedFolders {
  const char* folders;
  const char* names;
};

constexpr std::array software_places{
    WatchedFolders{"/etc", "ld.so.* modprobe.d libibverbs.d cdi"},
    WatchedFolders{"/etc/ld.so.conf.d /etc/modprobe.d /etc/libibverbs.d /etc/cdi /run/cdi /run/nvidia /boot", ""},
    WatchedFolders{"/etc/alternatives /usr/local /opt /lib/firmware /run", "*cuda* *nvidia* cdi"},
    WatchedFolders{"/usr/local/cuda* /usr/local/cuda*/lib64 /usr/local/cuda*/compat /lib/firmware/nvidia", ""},
    WatchedFolders{"/opt/cuda* /opt/*conda* /opt/*forge* /opt/*mamba* /opt/*env", "version.* conda-meta envs"},
    WatchedFolders{"/lib /lib64 /usr/lib /usr/lib64 /lib/*-linux-gnu /usr/lib/*-linux-gnu", libraries},
    WatchedFolders{"/usr/lib/*-linux-gnu/nvidia/* /usr/lib/*-linux-gnu/libibverbs /usr/lib64/libibverbs", libraries},
    WatchedFolders{
        "/lib/modules /lib/modules/* /lib/modules/*/extra /lib/modules/*/updates /lib/modules/*/updates/dkms", ""}};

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

FileWatches::FileWatches(std::string root, std::string library_path)
    : root_(std::move(root)),
      library_path_(std::move(library_path)),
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

void FileWatches::watch_software(const NodeFiles& tree) {
  for (const auto& [folders, names] : software_places) {
    for (const auto& pattern : words(folders)) {
      for (const auto& folder : tree.glob(pattern))
        watch(tree, folder, {AV_EVENT_SOFTWARE, words(names)}, files_changed);
    }
  }
  for (const auto& folder : loader_folders(tree))
    watch(tree, folder, {AV_EVENT_SOFTWARE, words(libraries)}, files_changed);
}

void FileWatches::watch_all() {
  ::lseek(mount_table_.get(), 0, SEEK_SET);
  const auto guard = std::make_shared<MountGuard>(root_, read_up_to(mount_table_.get(), mount_table_limit));
  const NodeFiles node = NodeFiles(root_, guard).local().strict();
  watch(node, "/dev", {AV_EVENT_DEVICE, {"nvidia*", "infiniband", "dxg"}}, entries_changed);
  watch(node, "/dev/infiniband", {AV_EVENT_DEVICE, {}}, entries_changed);
  watch(node, "/dev", {AV_EVENT_KERNEL_LOG, {"kmsg"}}, entries_changed);
  if (node.is_file("/dev/kmsg")) watch(node, "/dev/kmsg", {AV_EVENT_KERNEL_LOG, {}}, IN_MODIFY);
  watch_software(node);
  if (node.is_folder(operator_driver_root)) watch_software(node.subtree(operator_driver_root));
  for (const auto& folder : split(library_path_, ':'))
    watch(node, folder, {AV_EVENT_SOFTWARE, words(libraries)}, files_changed);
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
