#include "daemon/events/file_watches.hpp"

#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "accelvitals/probe.h"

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

struct Place {
  const char* folders;
  const char* names;
};

constexpr std::array software_places{
    Place{"/etc", "ld.so.* modprobe.d libibverbs.d cdi"},
    Place{"/etc/ld.so.conf.d /etc/modprobe.d /etc/libibverbs.d /etc/cdi /run/cdi /run/nvidia /boot", ""},
    Place{"/etc/alternatives /usr/local /opt /lib/firmware /run", "*cuda* *nvidia* cdi"},
    Place{"/usr/local/cuda* /usr/local/cuda*/lib64 /usr/local/cuda*/compat /lib/firmware/nvidia", ""},
    Place{"/lib /lib64 /usr/lib /usr/lib64 /lib/*-linux-gnu /usr/lib/*-linux-gnu", libraries},
    Place{"/usr/lib/*-linux-gnu/nvidia/* /usr/lib/*-linux-gnu/libibverbs /usr/lib64/libibverbs", libraries},
    Place{"/lib/modules /lib/modules/* /lib/modules/*/extra /lib/modules/*/updates /lib/modules/*/updates/dkms", ""}};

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

FileWatches::FileWatches(NodeFiles node, std::string library_path)
    : node_(std::move(node)),
      library_path_(std::move(library_path)),
      inotify_(::inotify_init1(IN_CLOEXEC | IN_NONBLOCK)),
      is_partly_blind_(!inotify_) {
  refresh();
}

void FileWatches::watch(const NodeFiles& tree, const std::string& path, const Rule& rule, std::uint32_t changes) {
  if (rules_.size() >= watch_limit) return;
  const int added = ::inotify_add_watch(inotify_.get(), tree.host_path(path).c_str(), changes | IN_MASK_ADD);
  if (added >= 0) rules_.emplace(added, rule);
  if (added < 0 && errno == ENOSPC) is_partly_blind_ = true;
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

void FileWatches::refresh() {
  const auto earlier = std::exchange(rules_, {});
  watch(node_, "/dev", {AV_EVENT_DEVICE, {"nvidia*", "infiniband", "dxg"}}, entries_changed);
  watch(node_, "/dev/infiniband", {AV_EVENT_DEVICE, {}}, entries_changed);
  watch(node_, "/dev", {AV_EVENT_KERNEL_LOG, {"kmsg"}}, entries_changed);
  if (node_.is_file("/dev/kmsg")) watch(node_, "/dev/kmsg", {AV_EVENT_KERNEL_LOG, {}}, IN_MODIFY);
  watch_software(node_);
  if (node_.is_folder(operator_driver_root)) watch_software(node_.subtree(operator_driver_root));
  for (const auto& folder : split(library_path_, ':'))
    watch(node_, folder, {AV_EVENT_SOFTWARE, words(libraries)}, files_changed);
  for (const auto& [number, rule] : earlier) {
    if (!rules_.contains(number)) ::inotify_rm_watch(inotify_.get(), number);
  }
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
  if (layout_changed) refresh();
  return events;
}

}  // namespace accelvitals
