#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace accelvitals {

/// A dotted version. It keeps its spelling, since 535.104.05 is also part of file names.
class Version {
 public:
  /// The whole of `value`, such as "550" or "550.90.07".
  static std::optional<Version> parse(std::string_view value);
  /// The first number with a dot in it that starts a word of `value`.
  static std::optional<Version> find_in(std::string_view value);

  [[nodiscard]] const std::string& str() const { return spelling_; }
  /// 0 past the last part.
  [[nodiscard]] int part(std::size_t index) const { return index < parts_.size() ? parts_[index] : 0; }
  [[nodiscard]] std::size_t size() const { return parts_.size(); }
  /// Compares only as many parts as `pattern` has, so 550.90.07 equals 550.
  [[nodiscard]] std::strong_ordering compare_to_prefix(const Version& pattern) const;

  std::strong_ordering operator<=>(const Version& other) const { return parts_ <=> other.parts_; }
  bool operator==(const Version& other) const { return parts_ == other.parts_; }

 private:
  std::string spelling_;
  std::vector<int> parts_;
};

/// Conditions on a version, all of which must hold: "550", ">=550", ">=535.104, <580".
class VersionRange {
 public:
  static std::optional<VersionRange> parse(std::string_view value);
  [[nodiscard]] bool allows(const Version& version) const;

 private:
  struct Condition {
    std::string relation;
    Version version;
  };
  std::vector<Condition> conditions_;
};

/// Orders names as people do: mlx5_2 before mlx5_10, and 6.8.0-9 before 6.8.0-45.
bool natural_less(const std::string& left, const std::string& right);

}  // namespace accelvitals
