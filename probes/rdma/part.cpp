#include "rdma/part.hpp"

#include <stdexcept>

#include "base/format.hpp"

namespace accelvitals::rdma {

// The loader's search paths are split at semicolons, so no library's path holds one. A device's name may, but it holds
// no white space.
std::string Part::encode() const {
  return text("{};{};{};{};{}", static_cast<int>(kind), static_cast<int>(ceiling), verbs_library, cm_library,
              join(targets, " "));
}

Part Part::decode(std::string_view encoded) {
  const Strings fields = split(encoded, ';');
  if (fields.size() < 5 || fields[4].empty()) throw std::invalid_argument("the part is malformed");
  return {static_cast<Kind>(parse_integer(fields[0]).value()), static_cast<Status>(parse_integer(fields[1]).value()),
          fields[2], fields[3], words(join({fields.begin() + 4, fields.end()}, ";"))};
}

Finding capped(Finding finding, Status ceiling) {
  if (!finding.is_problem() || finding.status <= ceiling) return finding;
  return std::move(finding).as(ceiling).with("lowered_because", "no job is known to depend on this device");
}

}  // namespace accelvitals::rdma
