// Typed readings of config values. Each throws YamlError, naming the key and what it takes.
#pragma once

#include "base/strings.hpp"
#include "base/time.hpp"
#include "base/yaml.hpp"

namespace accelvitals::values {

[[noreturn]] void reject(const Yaml& value, std::string_view wanted);
/// "unknown KIND 'NAME'; did you mean ...", listing the valid names where they are few.
std::string unknown_name(std::string_view kind, std::string_view name, const Strings& valid);
[[noreturn]] void reject_key(const Yaml& value, const Strings& valid);

/// The items of a map. A key with nothing under it is an empty map.
const std::vector<Yaml>& entries(const Yaml& value);
std::string scalar(const Yaml& value, std::string_view wanted = "a single value");
/// A list of scalars; a lone scalar is a list of one.
Strings list(const Yaml& value);
bool boolean(const Yaml& value);
std::string choice(const Yaml& value, const Strings& choices);
std::string count(const Yaml& value);
std::string number(const Yaml& value);
Duration duration(const Yaml& value);
std::string absolute_path(const Yaml& value);
Strings absolute_paths(const Yaml& value);

}  // namespace accelvitals::values
