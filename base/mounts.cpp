#include "base/mounts.hpp"

#include <array>

namespace accelvitals {
namespace {

constexpr std::array<std::string_view, 23> remote_types{
    "9p",     "afs", "autofs", "beegfs", "ceph",  "cifs",  "coda", "cvfs",  "fuse",   "fuseblk",  "gfs2",  "gpfs",
    "lustre", "nfs", "nfs4",   "ocfs2",  "panfs", "pvfs2", "smb3", "smbfs", "vboxsf", "virtiofs", "wekafs"};

/// The kernel writes a space as \040.
std::string without_octal_escapes(std::string_view field) {
  std::string plain;
  for (std::size_t at = 0; at < field.size(); ++at) {
    const auto code = field[at] == '\\' ? parse_integer<unsigned char>(field.substr(at + 1, 3), 8) : std::nullopt;
    plain += code ? static_cast<char>(*code) : field[at];
    if (code) at += 3;
  }
  return plain;
}

}  // namespace

bool Mount::is_remote() const { return is_among(before(type, "."), remote_types); }

std::vector<Mount> parse_mounts(std::string_view table) {
  std::vector<Mount> mounts;
  for (const auto& line : split(table, '\n')) {
    const Strings place = split(before(line, " - "), ' ');
    const Strings kind = split(after(line, " - "), ' ');
    if (place.size() < 5 || kind.size() < 3) continue;
    mounts.push_back({place[2], without_octal_escapes(place[3]), without_octal_escapes(place[4]), kind[0],
                      without_octal_escapes(kind[1]), kind[0] == "autofs" && contains(kind[2], ",indirect")});
  }
  return mounts;
}

}  // namespace accelvitals
