#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace accelvitals {

/// A YAML document with its aliases and merge keys resolved. Scalars stay text, so that 12.10 is not 12.1.
struct Yaml {
  enum class Kind : std::uint8_t { null, scalar, list, map };

  Kind kind = Kind::null;
  int line = 1;
  std::string scalar;
  std::vector<Yaml> items;  ///< Of a list or a map.
  std::string key;          ///< Set on the items of a map, whose `line` is then the key's.

  /// The map's item with this key, or a null node.
  [[nodiscard]] const Yaml& operator[](std::string_view name) const;
};

struct YamlError : std::runtime_error {
  YamlError(int its_line, const std::string& words) : std::runtime_error(words), line(its_line) {}
  int line;
};

/// Throws YamlError on bad syntax, a repeated key, nesting past 16 levels, or more than `value_limit` values
/// (at 100 bytes a value) once aliases are expanded.
Yaml parse_yaml(std::string source, std::size_t value_limit);

}  // namespace accelvitals
