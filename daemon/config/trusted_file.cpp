#include "daemon/config/trusted_file.hpp"

#include <fcntl.h>

#include "base/format.hpp"
#include "daemon/config/config.hpp"
#include "daemon/installation.hpp"

namespace accelvitals {
namespace {

/// The caller has opened it, as a shell does for <(...), so it is the caller's own choice.
bool is_handed_over(const std::string& path) {
  const bool is_numbered = parse_integer(base_name(path)).has_value();
  return path == "/dev/stdin" || (is_numbered && is_among(parent_folder(path), Strings{"/dev/fd", "/proc/self/fd"}));
}

}  // namespace

bool admit_config_path(const std::string& path) {
  const NodeFiles files;
  const std::string objection = is_handed_over(path) ? "" : operators_trust().objection(files, path);
  if (!files.exists(path)) return false;
  if (objection.empty()) return true;
  throw UsageError(
      text("{}: another user could change it: {}. {}", printable(path), printable(objection), way_to_trust));
}

Descriptor open_config_file(const std::string& path) {
  return admit_config_path(path) ? Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY)) : Descriptor();
}

}  // namespace accelvitals
