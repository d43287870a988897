#pragma once

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace accelvitals {

using Strings = std::vector<std::string>;

std::string_view trim(std::string_view value);
/// Without the byte order mark that some editors put at the start of a file.
std::string_view without_bom(std::string_view value);
/// Keeps empty fields.
Strings split(std::string_view value, char separator);
/// Splits at white space.
Strings words(std::string_view value);
/// Trimmed, without the empty ones.
Strings lines(std::string_view value);
std::string join(const Strings& values, std::string_view separator = ", ");
/// "a, b and c", and "a, b and 7 more" past `limit`.
std::string list_in_prose(const Strings& values, std::size_t limit = 8);
/// "1 GPU", "2 GPUs".
std::string counted(std::size_t count, std::string_view noun);
std::string lowercase(std::string_view value);
/// What follows the first `marker`; empty if there is none.
std::string_view after(std::string_view value, std::string_view marker);
/// What precedes the first `marker`; everything if there is none.
std::string_view before(std::string_view value, std::string_view marker);
std::string replace_all(std::string value, std::string_view from, std::string_view to);
/// With the shell's wildcards.
bool matches(const std::string& pattern, const std::string& name);

std::string base_name(std::string_view path);
std::string parent_folder(std::string_view path);
/// Quotes a word for the shell where it needs it, so that a fix is safe to paste.
std::string shell_word(std::string_view word);
/// Valid UTF-8 on one line, without control characters, cut to about `limit` bytes.
std::string printable(std::string_view value, std::size_t limit = 4096);
/// The candidate that `value` is a small typo or the start of; empty if none is that near.
std::string nearest(std::string_view value, const Strings& candidates);
std::string error_text(int error_number);

inline bool contains(std::string_view value, std::string_view part) {
  return value.find(part) != std::string_view::npos;
}

template <class Range, class Value>
bool is_among(const Value& value, const Range& range) {
  return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

template <class Value>
void add_unique(std::vector<Value>& values, Value value) {
  if (!is_among(value, values)) values.push_back(std::move(value));
}

template <class Value>
void append(std::vector<Value>& values, std::vector<Value> more) {
  for (auto& value : more) values.push_back(std::move(value));
}

/// The whole of `value` as an integer. Base 16 allows a leading 0x.
template <class Integer = int>
std::optional<Integer> parse_integer(std::string_view value, int base = 10) {
  if (base == 16 && value.starts_with("0x")) value.remove_prefix(2);
  Integer number{};
  const auto [end, error] = std::from_chars(value.begin(), value.end(), number, base);
  if (error != std::errc() || end != value.end()) return std::nullopt;
  return number;
}

/// The whole of `value` as a finite number, such as 2.5.
std::optional<double> parse_decimal(std::string_view value);

}  // namespace accelvitals
