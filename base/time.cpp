#include "base/time.hpp"

#include <array>
#include <cmath>
#include <ctime>

#include "base/format.hpp"
#include "base/strings.hpp"

namespace accelvitals {
namespace {

using namespace std::chrono_literals;

struct Unit {
  std::string_view names;
  Duration length;
};

constexpr std::array units{Unit{"d day days", 24h}, Unit{"h hr hour hours", 1h}, Unit{"m min minute minutes", 1min},
                           Unit{"s sec second seconds", 1s}, Unit{"ms", 1ms}};
constexpr Duration longest = 365 * 24h;
constexpr const char* time_format = "%Y-%m-%dT%H:%M:%SZ";
constexpr std::string_view number_characters = "0123456789.";

}  // namespace

std::optional<Duration> parse_duration(std::string_view value) {
  const std::string spelled = lowercase(trim(value)) + (parse_decimal(trim(value)) ? "s" : "");
  std::string_view rest = spelled;
  double total = 0;
  do {
    const auto digits = rest.substr(0, rest.find_first_not_of(number_characters));
    rest.remove_prefix(digits.size());
    const auto name = rest.substr(0, rest.find_first_of(number_characters));
    rest.remove_prefix(name.size());
    const auto count = parse_decimal(digits);
    const auto* unit =
        std::ranges::find_if(units, [&](const Unit& each) { return is_among(trim(name), words(each.names)); });
    if (!count || unit == units.end()) return std::nullopt;
    total += *count * static_cast<double>(unit->length.count());
  } while (!rest.empty());
  if (total > static_cast<double>(longest.count())) return std::nullopt;
  return Duration(std::llround(total));
}

std::string duration_text(Duration duration) {
  if (duration <= 0ms) return "0s";
  std::string spelled;
  for (const auto& unit : units) {
    if (duration >= unit.length) spelled += text("{}{}", duration / unit.length, before(unit.names, " "));
    duration %= unit.length;
  }
  return spelled;
}

std::string time_text(WallTime time) {
  const std::time_t seconds = time.time_since_epoch().count();
  std::tm fields{};
  std::array<char, 40> buffer{};
  ::gmtime_r(&seconds, &fields);
  return {buffer.data(), std::strftime(buffer.data(), buffer.size(), time_format, &fields)};
}

std::optional<WallTime> parse_time(const std::string& value) {
  std::tm fields{};
  if (::strptime(value.c_str(), time_format, &fields) == nullptr) return std::nullopt;
  return WallTime(std::chrono::seconds(::timegm(&fields)));
}

}  // namespace accelvitals
