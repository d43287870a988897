#include "base/trust.hpp"

#include <unistd.h>

#include "base/format.hpp"

namespace accelvitals {

Trust::Trust() : users_{0, ::geteuid()}, groups_{0} {
  // A group with the user's own number is that user's private group.
  if (::getegid() == ::geteuid()) groups_.push_back(::getegid());
}

Trust Trust::like_program(const std::string& program) {
  Trust trust;
  const NodeFiles files;
  if (const auto status = files.status(program)) {
    trust.users_.push_back(status->st_uid);
    if ((status->st_mode & S_IWGRP) != 0) trust.groups_.push_back(status->st_gid);
    trust.exempt_ = files.trace(program).visited;
  }
  return trust;
}

std::string Trust::objection(const NodeFiles& files, std::string_view path) const {
  Strings entries = files.trace(path).visited;
  entries.insert(entries.begin(), "/");
  for (const auto& entry : entries) {
    FileStatus status{};
    if (is_among(entry, exempt_) || ::lstat((files.root() + entry).c_str(), &status) != 0) continue;
    if (!is_among(status.st_uid, users_)) return text("{} belongs to user {}", entry, status.st_uid);
    // A link's mode means nothing, and in a sticky folder only an entry's owner can replace it.
    if (S_ISLNK(status.st_mode) || (S_ISDIR(status.st_mode) && (status.st_mode & S_ISVTX) != 0)) continue;
    if ((status.st_mode & S_IWOTH) != 0) return text("{} is writable by everyone", entry);
    if ((status.st_mode & S_IWGRP) != 0 && !is_among(status.st_gid, groups_)) {
      return text("{} is writable by group {}", entry, status.st_gid);
    }
  }
  return "";
}

}  // namespace accelvitals
