#include "base/mount_guard.hpp"

#include "base/mount_liveness.hpp"
#include "base/node_files.hpp"

namespace accelvitals {
namespace {

// One lost server often takes many mounts with it, so each further one gets less time.
constexpr Duration first_patience{2000};
constexpr Duration least_patience{200};

}  // namespace

MountGuard::MountGuard(std::string root, std::optional<std::string> table)
    : root_(NodeFiles(std::move(root)).root()), table_(std::move(table)) {}

const std::map<std::string, Mount>& MountGuard::mounts() {
  if (mounts_) return *mounts_;
  const NodeFiles own = NodeFiles().strict();
  if (!table_) table_ = own.read(mount_table_file, mount_table_limit);
  const auto as_folder = [](const std::string& path) { return path.ends_with('/') ? path : path + "/"; };
  const std::string top = as_folder(own.real_path(root_ + "/").value_or(root_));
  auto& below = mounts_.emplace();
  std::size_t nearest_above = 0;
  for (auto& mount : parse_mounts(std::exchange(table_, std::nullopt).value_or(""))) {
    if (top.starts_with(as_folder(mount.point))) {
      if (mount.point.size() < nearest_above) continue;
      nearest_above = mount.point.size();
      own_device_ = mount.device;
    } else if (mount.point.starts_with(top)) {
      const std::string host_path = root_ + mount.point.substr(top.size() - 1);
      below[host_path] = std::move(mount);
    }
  }
  return below;
}

bool MountGuard::admits(const std::string& host_path, Reach reach) {
  if (reach == Reach::all) return true;
  const auto& all = mounts();
  auto entry = all.find(host_path);
  if (entry == all.end()) {
    entry = all.find(parent_folder(host_path));
    if (entry == all.end() || !entry->second.mounts_its_entries) return true;
  }
  const Mount& mount = entry->second;
  if (!mount.is_remote() || mount.device == own_device_) return true;
  if (reach == Reach::none) return false;
  if (answers(host_path, mount, mount.device + (mount.mounts_its_entries ? host_path : ""))) return true;
  ++refusals_;
  return false;
}

bool MountGuard::answers(const std::string& host_path, Mount mount, const std::string& identity) {
  if (const auto known = answered_.find(identity); known != answered_.end()) return known->second;
  const Duration share = first_patience / static_cast<Duration::rep>(unresponsive_.size() + 1);
  std::string trouble = trouble_with_mount(host_path, identity, std::max(share, least_patience));
  const bool is_sound = answered_[identity] = trouble.empty();
  mount.point = host_path.substr(root_.size());
  if (!is_sound) unresponsive_.push_back({std::move(mount), std::move(trouble)});
  return is_sound;
}

}  // namespace accelvitals
