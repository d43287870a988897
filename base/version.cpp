#include "base/version.hpp"

#include <cstring>

#include "base/strings.hpp"

namespace accelvitals {

std::optional<Version> Version::parse(std::string_view value) {
  Version version;
  version.spelling_ = value;
  for (const auto& field : split(value, '.')) {
    const auto number = parse_integer(field);
    if (!number || field.starts_with('-')) return std::nullopt;
    version.parts_.push_back(*number);
  }
  return version;
}

std::optional<Version> Version::find_in(std::string_view value) {
  for (const auto& word : words(value)) {
    std::string digits = word.substr(0, word.find_first_not_of("0123456789."));
    if (digits.ends_with('.')) digits.pop_back();
    if (auto version = parse(digits); version && version->size() > 1) return version;
  }
  return std::nullopt;
}

std::strong_ordering Version::compare_to_prefix(const Version& pattern) const {
  for (std::size_t index = 0; index < pattern.size(); ++index) {
    if (part(index) != pattern.part(index)) return part(index) <=> pattern.part(index);
  }
  return std::strong_ordering::equal;
}

std::optional<VersionRange> VersionRange::parse(std::string_view value) {
  VersionRange range;
  for (const auto& field : split(value, ',')) {
    const auto condition = trim(field);
    const std::string relation(condition.substr(0, condition.find_first_not_of("<>=!")));
    const auto version = Version::parse(trim(condition.substr(relation.size())));
    if (!version || !is_among(relation, Strings{"", "=", "==", "!=", "<", "<=", ">", ">="})) return std::nullopt;
    range.conditions_.push_back({relation, *version});
  }
  return range;
}

bool VersionRange::allows(const Version& version) const {
  return std::ranges::all_of(conditions_, [&](const Condition& condition) {
    const auto order = version.compare_to_prefix(condition.version);
    const auto& relation = condition.relation;
    if (relation == "!=") return std::is_neq(order);
    if (std::is_eq(order)) return relation != "<" && relation != ">";
    return relation.starts_with(std::is_lt(order) ? '<' : '>');
  });
}

bool natural_less(const std::string& left, const std::string& right) {
  return ::strverscmp(left.c_str(), right.c_str()) < 0;
}

}  // namespace accelvitals
