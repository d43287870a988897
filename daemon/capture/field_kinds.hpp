// What each text of a capture is. --anonymize treats a value by its field, and not by how it looks.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace accelvitals::anonymizing {

enum class Kind : std::uint8_t {
  unclassed,  ///< No row names the field, so its value is replaced whole.
  code,       ///< One word of ours that a replay compares: a status, a reason, a probe's name. It stays.
  product,    ///< A version, a model, a library's name. Only values that other fields have taught are replaced in it.
  text,       ///< A message, a kernel line, a script's output. It is also searched for the forms of personal values.
  document,   ///< JSON inside a text.
  memo,       ///< The same, but its own fields are `text` unless a row says otherwise.
  cache,      ///< No replay reads it. It is removed.
  note,       ///< An operator's own words. They are removed.
  label,      ///< A site's name for something. It is replaced whole.
  host,
  user,
  account,  ///< user@host
  url,
  serial,
  uuid,
  address,    ///< A GUID, a GID, a MAC or an IP address, perhaps with "/24" or a port's "/1".
  interface,  ///< The names of network interfaces or RDMA adapters, or patterns for them.
  device,     ///< A PCI address, or else a path, a UUID, an address or an interface.
  job,
  process,
  path,
};

/// A field, by its own name and that of the field which holds it. Lists and the keys of maps do not count.
struct Field {
  std::string parent;
  std::string name;
};

Kind kind_of(const Field& field);
/// For an object that is a map and no record: what its keys are.
std::optional<Kind> kind_of_keys(const Field& field);

}  // namespace accelvitals::anonymizing
