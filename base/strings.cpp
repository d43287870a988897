#include "base/strings.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstring>
#include <numeric>
#include <utility>

#include "base/format.hpp"

namespace accelvitals {
namespace {

constexpr std::string_view blanks = " \t\r\n\v\f";

struct Character {
  char32_t code = 0;
  std::size_t length = 0;  // 0: not valid UTF-8
};

Character decode_utf8(std::string_view bytes) {
  const auto first = static_cast<unsigned char>(bytes[0]);
  if (first < 0x80) return {first, 1};
  if (first < 0xc2 || first > 0xf4) return {};
  std::size_t length = 2;
  if (first >= 0xe0) length = first >= 0xf0 ? 4 : 3;
  if (bytes.size() < length) return {};
  char32_t code = first & (0x7fU >> length);
  for (const char byte : bytes.substr(1, length - 1)) {
    if ((byte & 0xc0) != 0x80) return {};
    code = code << 6U | static_cast<char32_t>(byte & 0x3f);
  }
  const bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
  if (overlong || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) return {};
  return {code, length};
}

// Includes the marks that reorder or break a line on screen.
bool is_control(char32_t code) {
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t column = 1; column < row.size(); ++column) {
      const std::size_t substituted = diagonal + (letter == to[column - 1] ? 0 : 1);
      diagonal = row[column];
      row[column] = std::min({substituted, row[column] + 1, row[column - 1] + 1});
    }
  }
  return row.back();
}

/// A typing mistake in at most a third of the letters, two swapped letters, or one name that begins the other.
bool is_near(std::string_view one, std::string_view other) {
  constexpr std::size_t most_edits = 3;
  constexpr std::size_t shortest_prefix = 3;
  if (one.size() > other.size()) std::swap(one, other);
  if (one.size() >= shortest_prefix && other.starts_with(one)) return true;
  const std::size_t edits = edit_distance(one, other);
  return edits <= std::min(other.size() / 3, most_edits) || (edits == 2 && std::ranges::is_permutation(one, other));
}

}  // namespace

std::string_view trim(std::string_view value) {
  const auto first = value.find_first_not_of(blanks);
  if (first == std::string_view::npos) return "";
  return value.substr(first, value.find_last_not_of(blanks) - first + 1);
}

Strings split(std::string_view value, char separator) {
  Strings fields;
  for (;;) {
    const auto end = value.find(separator);
    fields.emplace_back(value.substr(0, end));
    if (end == std::string_view::npos) return fields;
    value.remove_prefix(end + 1);
  }
}

Strings words(std::string_view value) {
  Strings all;
  while (!(value = trim(value)).empty()) {
    all.emplace_back(value.substr(0, value.find_first_of(blanks)));
    value.remove_prefix(all.back().size());
  }
  return all;
}

std::string_view without_bom(std::string_view value) {
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  return value.substr(value.starts_with(mark) ? mark.size() : 0);
}

Strings lines(std::string_view value) {
  Strings all;
  for (const auto& line : split(value, '\n')) {
    if (const auto trimmed = trim(line); !trimmed.empty()) all.emplace_back(trimmed);
  }
  return all;
}

std::string join(const Strings& values, std::string_view separator) {
  std::string joined;
  for (const auto& value : values) {
    if (&value != values.data()) joined += separator;
    joined += value;
  }
  return joined;
}

std::string list_in_prose(const Strings& values, std::size_t limit) {
  if (values.size() < 2) return join(values);
  Strings head = values;
  head.resize(std::min(limit, values.size() - 1));
  const std::size_t rest = values.size() - head.size();
  return text("{} and {}", join(head), rest == 1 ? values.back() : text("{} more", rest));
}

std::string counted(std::size_t count, std::string_view noun) {
  return text("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string lowercase(std::string_view value) {
  std::string lower(value);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

std::string_view after(std::string_view value, std::string_view marker) {
  const auto at = value.find(marker);
  return at == std::string_view::npos ? "" : value.substr(at + marker.size());
}

std::string_view before(std::string_view value, std::string_view marker) { return value.substr(0, value.find(marker)); }

std::string replace_all(std::string value, std::string_view from, std::string_view to) {
  for (auto at = value.find(from); at != std::string::npos; at = value.find(from, at + to.size())) {
    value.replace(at, from.size(), to);
  }
  return value;
}

bool matches(const std::string& pattern, const std::string& name) {
  return ::fnmatch(pattern.c_str(), name.c_str(), FNM_PERIOD) == 0;
}

std::string base_name(std::string_view path) { return std::string(path.substr(path.rfind('/') + 1)); }

std::string parent_folder(std::string_view path) {
  const auto slash = path.rfind('/');
  if (slash == std::string_view::npos) return ".";
  return std::string(path.substr(0, std::max<std::size_t>(slash, 1)));
}

std::string shell_word(std::string_view word) {
  const auto is_plain = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || contains("/._-+=:,@%", {&letter, 1});
  };
  if (!word.empty() && std::all_of(word.begin(), word.end(), is_plain)) return std::string(word);
  return "'" + replace_all(std::string(word), "'", R"('\'')") + "'";
}

std::string printable(std::string_view value, std::size_t limit) {
  const auto plain = std::ranges::find_if(value.substr(0, limit), [](char byte) { return byte < ' ' || byte > '~'; });
  std::string clean(value.begin(), plain);
  value.remove_prefix(clean.size());
  while (!value.empty()) {
    if (clean.size() >= limit) return clean + "...";
    const auto [code, length] = decode_utf8(value);
    if (length != 0 && !is_control(code)) {
      clean += value.substr(0, length);
    } else {
      clean += contains(blanks, value.substr(0, 1)) ? " " : "\uFFFD";
    }
    value.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return clean;
}

std::string nearest(std::string_view value, const Strings& candidates) {
  const std::string wanted = lowercase(value.substr(0, 100));
  Strings near = candidates;
  std::erase_if(near, [&](const std::string& name) { return !is_near(wanted, lowercase(name)); });
  const auto best =
      std::ranges::min_element(near, {}, [&](const auto& name) { return edit_distance(wanted, lowercase(name)); });
  return best == near.end() ? "" : *best;
}

std::string error_text(int error_number) { return std::strerror(error_number); }

std::optional<double> parse_decimal(std::string_view value) {
  double number = 0;
  const auto [end, error] = std::from_chars(value.begin(), value.end(), number, std::chars_format::fixed);
  if (error != std::errc() || end != value.end() || !std::isfinite(number)) return std::nullopt;
  return number;
}

}  // namespace accelvitals
