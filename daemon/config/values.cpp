#include "daemon/config/values.hpp"

#include "base/format.hpp"

namespace accelvitals::values {
namespace {

constexpr Duration shortest{10};

std::string shown(const Yaml& value) {
  switch (value.kind) {
    case Yaml::Kind::scalar: return text("'{}'", printable(value.scalar, 60));
    case Yaml::Kind::list: return "a list";
    case Yaml::Kind::map: return "a map";
    default: return "an empty value";
  }
}

/// A list's items under the list's key, so that errors can name it.
std::vector<Yaml> items_of(const Yaml& value) {
  if (value.kind == Yaml::Kind::map) reject(value, "a list");
  std::vector<Yaml> items = value.kind == Yaml::Kind::scalar ? std::vector{value} : value.items;
  for (auto& item : items) item.key = value.key;
  return items;
}

}  // namespace

void reject(const Yaml& value, std::string_view wanted) {
  const std::string name = value.key.empty() ? "the file" : text("'{}'", printable(value.key, 60));
  throw YamlError(value.line, text("{} takes {}, not {}", name, wanted, shown(value)));
}

std::string unknown_name(std::string_view kind, std::string_view name, const Strings& valid) {
  std::string words = text("unknown {} '{}'", kind, printable(name, 60));
  const std::string near = nearest(name, valid);
  if (!near.empty()) words += text("; did you mean '{}'?", near);
  const bool has_others = valid.size() > (near.empty() ? 0U : 1U);
  if (has_others && valid.size() <= 20) words += text(" (valid: {})", join(valid));
  return words;
}

void reject_key(const Yaml& value, const Strings& valid) {
  throw YamlError(value.line, unknown_name("key", value.key, valid));
}

const std::vector<Yaml>& entries(const Yaml& value) {
  if (value.kind != Yaml::Kind::map && value.kind != Yaml::Kind::null) reject(value, "'key: value' entries");
  return value.items;
}

std::string scalar(const Yaml& value, std::string_view wanted) {
  if (value.kind != Yaml::Kind::scalar) reject(value, wanted);
  return std::string(trim(value.scalar));
}

Strings list(const Yaml& value) {
  Strings all;
  for (const auto& item : items_of(value)) {
    if (item.kind != Yaml::Kind::scalar) reject(item, "a list of single values");
    all.push_back(item.scalar);
  }
  return all;
}

bool boolean(const Yaml& value) {
  const std::string word = lowercase(scalar(value, "true or false"));
  if (is_among(word, Strings{"true", "yes", "on"})) return true;
  if (is_among(word, Strings{"false", "no", "off"})) return false;
  reject(value, "true or false");
}

std::string choice(const Yaml& value, const Strings& choices) {
  std::string word = lowercase(scalar(value, "one of " + join(choices)));
  if (is_among(word, choices)) return word;
  throw YamlError(value.line, text("'{}': {}", printable(value.key, 60), unknown_name("value", value.scalar, choices)));
}

std::string count(const Yaml& value) {
  const auto parsed = parse_integer<std::uint16_t>(scalar(value, "a whole number"));
  if (!parsed) reject(value, "a whole number from 0 to 65535");
  return std::to_string(*parsed);
}

std::string number(const Yaml& value) {
  std::string word = scalar(value, "a number");
  if (parse_decimal(word).value_or(-1) < 0) reject(value, "a number, 0 or more");
  return word;
}

Duration duration(const Yaml& value) {
  constexpr std::string_view wanted = "a duration from 10ms to 365d, such as 30s, 5m or 1h30m";
  const Duration parsed = parse_duration(scalar(value, wanted)).value_or(Duration(0));
  if (parsed < shortest) reject(value, wanted);
  return parsed;
}

std::string absolute_path(const Yaml& value) {
  std::string path = scalar(value, "an absolute path");
  if (!path.starts_with('/')) reject(value, "an absolute path");
  return path;
}

Strings absolute_paths(const Yaml& value) {
  Strings all;
  for (const auto& item : items_of(value)) all.push_back(absolute_path(item));
  return all;
}

}  // namespace accelvitals::values
