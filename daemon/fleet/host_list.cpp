#include "daemon/fleet/host_list.hpp"

#include <cstdint>
#include <map>
#include <set>
#include <stdexcept>

#include "base/format.hpp"

namespace accelvitals::fleet {
namespace {

constexpr std::size_t digit_limit = 18;
constexpr std::size_t length_limit = 300;  // a name, with its scheme and port
constexpr std::size_t none = std::string_view::npos;
constexpr std::string_view digits = "0123456789";

[[noreturn]] void reject(std::string_view pattern, std::string_view why) {
  throw std::invalid_argument(text("'{}': {}", printable(pattern, 60), why));
}

void require_room(std::string_view pattern, std::uint64_t count) {
  if (count > host_limit) reject(pattern, text("too many hosts; the limit is {}", host_limit));
}

std::string padded(std::uint64_t number, std::size_t width) { return text("{:0{}}", number, width); }

std::optional<std::uint64_t> number_in(std::string_view word) {
  return word.size() <= digit_limit ? parse_integer<std::uint64_t>(word) : std::nullopt;
}

/// `ranges` is what stands between two brackets. The first number of a range sets its width.
Strings numbers_in(std::string_view ranges, std::string_view pattern) {
  Strings numbers;
  for (const auto& range : split(ranges, ',')) {
    const auto low = before(range, "-");
    const auto first = number_in(low);
    const auto last = contains(range, "-") ? number_in(after(range, "-")) : first;
    if (!first || !last || *last < *first) reject(pattern, "a range goes from low to high, such as [001-500,600]");
    require_room(pattern, numbers.size() + (*last - *first) + 1);
    for (auto number = *first; number <= *last; ++number) numbers.push_back(padded(number, low.size()));
  }
  if (numbers.empty()) reject(pattern, "the brackets are empty");
  return numbers;
}

/// The choices for the first piece of `rest`, which loses that piece.
Strings take_piece(std::string_view& rest, std::string_view pattern) {
  const bool is_bracket = rest.starts_with('[');
  const auto end = rest.find(is_bracket ? ']' : '[');
  if (is_bracket && end == none) reject(pattern, "a ']' is missing");
  const auto piece = rest.substr(0, is_bracket ? end + 1 : end);
  rest.remove_prefix(piece.size());
  if (!is_bracket || contains(piece, ":")) return {std::string(piece)};  // an IPv6 address is no range
  return numbers_in(piece.substr(1, piece.size() - 2), pattern);
}

Strings expand_pattern(std::string_view pattern) {
  Strings names{""};
  for (std::string_view rest = pattern; !rest.empty();) {
    const Strings choices = take_piece(rest, pattern);
    require_room(pattern, names.size() * choices.size());
    Strings longer;
    for (const auto& name : names) {
      for (const auto& choice : choices) {
        if (name.size() + choice.size() > length_limit) reject(pattern, "the name is too long");
        longer.push_back(name + choice);
      }
    }
    names = std::move(longer);
  }
  return names;
}

/// A host cut at its numbers: text, number, text and so on, with text at both ends. Ports and IPv6 addresses stay text.
Strings cut_at_numbers(std::string_view host) {
  const std::size_t start = contains(host, "://") ? host.find("://") + 3 : 0;
  const auto colon = host.find(':', start);
  const auto name = host.substr(0, colon == host.rfind(':') || colon == none ? colon : 0);
  Strings parts;
  std::size_t taken = 0;
  for (auto at = name.find_first_of(digits); at != none;) {
    const auto end = std::min(name.find_first_not_of(digits, at), name.size());
    if (end - at <= digit_limit) {
      parts.emplace_back(host.substr(taken, at - taken));
      parts.emplace_back(host.substr(at, end - at));
      taken = end;
    }
    at = name.find_first_of(digits, end);
  }
  parts.emplace_back(host.substr(taken));
  return parts;
}

/// The numbers that stand between each prefix and suffix.
using Families = std::map<std::pair<std::string, std::string>, Strings>;

Families families_at(const std::vector<Strings>& hosts, std::size_t place) {
  Families families;
  for (const auto& parts : hosts) {
    const auto number = parts.begin() + static_cast<std::ptrdiff_t>(place);
    families[{join(Strings(parts.begin(), number), ""), join(Strings(number + 1, parts.end()), "")}].push_back(*number);
  }
  return families;
}

/// For hosts that differ only in numbers: folds the number that gives the shortest list.
Families fewest_families(const std::vector<Strings>& hosts) {
  Families best;
  for (std::size_t place = 1; place < hosts[0].size(); place += 2) {
    Families families = families_at(hosts, place);
    if (best.empty() || families.size() <= best.size()) best = std::move(families);
  }
  return best;
}

std::string fold_numbers(Strings numbers) {
  if (numbers.size() == 1) return numbers[0];
  std::sort(numbers.begin(), numbers.end(), [](const std::string& left, const std::string& right) {
    return left.size() != right.size() ? left.size() < right.size() : left < right;
  });
  Strings ranges;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() &&
           numbers[last + 1] == padded(*number_in(numbers[last]) + 1, numbers[first].size()))
      ++last;
    ranges.push_back(first == last ? numbers[first] : text("{}-{}", numbers[first], numbers[last]));
  }
  return text("[{}]", join(ranges, ","));
}

}  // namespace

void expand_hosts(std::string_view list, Strings& hosts) {
  for (const auto& word : words(list)) {
    bool is_inside = false;
    for (std::size_t start = 0, at = 0; at <= word.size(); ++at) {
      if (at < word.size() && (word[at] != ',' || is_inside)) {
        is_inside = word[at] == '[' || (is_inside && word[at] != ']');
        continue;
      }
      if (at > start) append(hosts, expand_pattern(std::string_view(word).substr(start, at - start)));
      require_room(word, hosts.size());
      start = at + 1;
    }
  }
}

std::string fold_hosts(const Strings& hosts) {
  std::map<Strings, std::vector<Strings>> by_shape;
  for (const auto& host : std::set<std::string>(hosts.begin(), hosts.end())) {
    Strings parts = cut_at_numbers(host);
    Strings shape;
    for (std::size_t place = 0; place < parts.size(); place += 2) shape.push_back(parts[place]);
    by_shape[shape].push_back(std::move(parts));
  }
  Strings folded;
  for (const auto& [shape, alike] : by_shape) {
    if (shape.size() == 1) folded.push_back(shape[0]);
    for (const auto& [ends, numbers] : fewest_families(alike))
      folded.push_back(ends.first + fold_numbers(numbers) + ends.second);
  }
  return join(folded, ",");
}

}  // namespace accelvitals::fleet
