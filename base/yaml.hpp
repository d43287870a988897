#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace accelvitals {

struct YamlLine {
  int number = 1;
  unsigned file = 0;  ///< As given to parse_yaml, so that a tree can be merged from several files.
};

/// A YAML document with its aliases and merge keys resolved. Scalars stay text, so that 12.10 is not 12.1.
struct Yaml {
  enum class Kind : std::uint8_t { null, scalar, list, map };

  Kind kind = Kind::null;
  YamlLine line;
  std::string scalar;
  std::vector<Yaml> items;  ///< Of a list or a map.
  std::string key;          ///< Set on the items of a map, whose `line` is then the key's.

  /// The map's item with this key, or a null node.
  [[nodiscard]] const Yaml& operator[](std::string_view name) const;
};

struct YamlError : std::runtime_error {
  YamlError(YamlLine its_line, const std::string& words) : std::runtime_error(words), line(its_line) {}
  YamlLine line;
};

/// Throws YamlError on bad syntax, a repeated key, nesting past 16 levels, or more than `value_limit` values
/// (at 100 bytes a value) once aliases are expanded.
Yaml parse_yaml(std::string source, std::size_t value_limit, unsigned file = 0);

}  // namespace accelvitals
