#include "base/trust.hpp"

#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/format.hpp"
#include "base/mounts.hpp"

namespace accelvitals {
namespace {

constexpr gid_t debian_staff = 50;
constexpr std::size_t account_file_limit = 16 << 20;

/// In a user namespace that leaves out the host's root, root's files show the same owner as all who are left out.
bool may_be_hidden_root(uid_t owner) {
  const NodeFiles own = NodeFiles().strict();
  if (owner != parse_integer<uid_t>(own.value("/proc/sys/kernel/overflowuid"))) return false;
  const Strings ranges = lines(own.read("/proc/self/uid_map").value_or(""));
  return !ranges.empty() && std::ranges::none_of(ranges, [&](const std::string& range) {
    const Strings fields = words(range);
    return fields.size() != 3 || fields[1] == "0";
  });
}

/// The kubelet opens the top of these volumes to every user, though only the pod's own containers can reach it.
bool is_pod_volume(const std::string& folder) {
  const auto mounts = parse_mounts(NodeFiles().strict().read(mount_table_file, mount_table_limit).value_or(""));
  const auto mount = std::ranges::find(mounts.rbegin(), mounts.rend(), folder, &Mount::point);
  if (mount == mounts.rend()) return false;
  for (const char* kind : {"configmap", "downward-api", "empty-dir", "projected", "secret"}) {
    if (contains(mount->folder, text("/volumes/kubernetes.io~{}/", kind))) return true;
  }
  // One that is kept in memory shows no such name, but has the kubelet's link.
  FileStatus link{};
  return mount->type == "tmpfs" && ::lstat((folder + "/..data").c_str(), &link) == 0 && S_ISLNK(link.st_mode) &&
         link.st_uid == 0;
}

/// The lines of /etc/passwd or /etc/group, whose first four fields are alike.
std::vector<Strings> accounts_in(const NodeFiles& files, const char* file) {
  std::vector<Strings> accounts;
  for (const auto& line : lines(files.read(file, account_file_limit).value_or(""))) {
    if (Strings fields = split(line, ':'); fields.size() >= 4) accounts.push_back(std::move(fields));
  }
  return accounts;
}

/// Debian's staff, or a user's private group, with nobody else in it. Any other group may well have members in a
/// directory service, which these files do not show.
bool is_closed_group(const NodeFiles& files, gid_t group, const std::vector<uid_t>& users) {
  Strings trusted;
  for (const Strings& user : accounts_in(files, "/etc/passwd")) {
    if (is_among(parse_integer<uid_t>(user[2]), users)) {
      trusted.push_back(user[0]);
    } else if (parse_integer<gid_t>(user[3]) == group) {
      return false;
    }
  }
  const auto is_trusted = [&](const std::string& name) { return name.empty() || is_among(name, trusted); };
  for (const Strings& listed : accounts_in(files, "/etc/group")) {
    if (parse_integer<gid_t>(listed[2]) != group) continue;
    return (is_among(listed[0], trusted) || (listed[0] == "staff" && group == debian_staff)) &&
           std::ranges::all_of(split(listed[3], ','), is_trusted);
  }
  return false;
}

/// With an access list, the group's bits are only the most that the list may grant.
bool lists_other_writer(const std::string& host_path, const std::vector<uid_t>& users,
                        const std::vector<gid_t>& groups) {
  struct {
    posix_acl_xattr_header header;
    std::array<posix_acl_xattr_entry, 128> entries;
  } list{};
  if (::lgetxattr(host_path.c_str(), "system.posix_acl_access", &list, sizeof list) < 0) return errno == ERANGE;
  return std::ranges::any_of(list.entries, [&](const posix_acl_xattr_entry& entry) {
    return (entry.e_perm & ACL_WRITE) != 0 && ((entry.e_tag == ACL_USER && !is_among(entry.e_id, users)) ||
                                               (entry.e_tag == ACL_GROUP && !is_among(entry.e_id, groups)));
  });
}

}  // namespace

Trust::Trust() : users_{0, ::geteuid()}, groups_{0} {
  // A group with the user's own number is that user's private group.
  if (::getegid() == ::geteuid()) groups_.push_back(::getegid());
}

Trust Trust::like_program(const std::string& program) {
  Trust trust;
  trust.accepts_hidden_owners_ = true;
  const NodeFiles files;
  if (const auto status = files.status(program)) {
    trust.users_.push_back(status->st_uid);
    if ((status->st_mode & S_IWGRP) != 0) trust.groups_.push_back(status->st_gid);
    trust.exempt_ = files.trace(program).visited;
    trust.exempt_.emplace_back("/");
  }
  return trust;
}

std::string Trust::objection(const NodeFiles& files, std::string_view path) const {
  const NodeFiles::Trace way = files.trace(path);
  if (auto objection = objection_to_way(files, way); !objection.empty()) return objection;
  if (way.error == 0) return objection_to_entry(files, way.path, Use::content);
  // It leads nowhere, and nobody else can change that. A guarded view's caller knows of the mount that stopped it.
  if (is_among(way.error, std::array{ENOTDIR, ELOOP, EACCES, EHOSTDOWN})) return "";
  if (way.error != ENOENT) return text("{} cannot be examined: {}", way.path, error_text(way.error));
  const std::string objection = objection_to_entry(files, parent_folder(way.path), Use::content);
  return objection.empty() ? "" : text("{} does not exist, and {}", way.path, objection);
}

std::string Trust::objection_to_any(const NodeFiles& files, const Strings& paths) const {
  for (const auto& path : paths) {
    if (auto found = objection(files, path); !found.empty()) return found;
  }
  return "";
}

std::string Trust::objection_to_passing(const NodeFiles& files, std::string_view folder) const {
  return objection_to_way(files, files.trace(folder));
}

std::string Trust::objection_to_root(const NodeFiles& files) const {
  if (files.root().empty()) return objection_to_entry(files, "/", Use::passing);
  if (passable_.contains(files.root() + "/")) return "";
  Trust above = *this;
  above.accepts_hidden_owners_ = true;
  std::string objection = above.objection_to_passing(NodeFiles(), files.root());
  if (objection.empty()) passable_.insert(files.root() + "/");
  return objection;
}

std::string Trust::objection_to_way(const NodeFiles& files, const NodeFiles::Trace& way) const {
  std::string objection = objection_to_root(files);
  for (auto entry = way.visited.begin(); objection.empty() && entry != way.visited.end(); ++entry)
    objection = objection_to_entry(files, *entry, Use::passing);
  return objection;
}

std::string Trust::objection_to_entry(const NodeFiles& files, const std::string& entry, Use use) const {
  const std::string host_path = files.root() + entry;
  if (use == Use::passing && passable_.contains(host_path)) return "";
  // By name, which is safe: all that lies above it has been found trusted.
  FileStatus status{};
  if (::lstat(host_path.c_str(), &status) != 0) return text("{} cannot be examined: {}", entry, error_text(errno));
  // In a sticky folder everyone may add an entry, but only its owner can replace one.
  const bool is_sticky = S_ISDIR(status.st_mode) && (status.st_mode & S_ISVTX) != 0;
  const bool is_exempt = is_among(host_path, exempt_);
  if (!is_exempt && !is_among(status.st_uid, users_) && !(accepts_hidden_owners_ && may_be_hidden_root(status.st_uid)))
    return text("{} belongs to user {}", entry, status.st_uid);
  if (is_sticky ? use == Use::content : !is_exempt) {
    const std::string writers = other_writers(files, entry, status);
    if (!writers.empty() && !(files.root().empty() && is_pod_volume(entry)))
      return text("{} is writable by {}", entry, writers);
  }
  passable_.insert(host_path);
  return "";
}

std::string Trust::other_writers(const NodeFiles& files, const std::string& entry, const FileStatus& status) const {
  // A link's mode means nothing, and writing to /dev/null does not change what it gives.
  if (S_ISLNK(status.st_mode) || (S_ISCHR(status.st_mode) && entry == "/dev/null")) return "";
  if ((status.st_mode & S_IWOTH) != 0) return "everyone";
  if ((status.st_mode & S_IWGRP) == 0) return "";
  if (lists_other_writer(files.root() + entry, users_, groups_)) return "others, through its access list";
  if (is_among(status.st_gid, groups_) || is_closed_group(files.strict(), status.st_gid, users_)) return "";
  return text("group {}", status.st_gid);
}

}  // namespace accelvitals
