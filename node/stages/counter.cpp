#include "node/stages/counter.hpp"

#include <cmath>

#include "node/stages/counter_json.hpp"

namespace accelvitals {
namespace {

constexpr std::uint64_t amount_limit = UINT32_MAX;

/// The closest two become one, at the earlier time, so that none counts for longer than it should.
void thin_out(std::vector<Rise>& rises) {
  while (rises.size() > Growth::rise_limit) {
    std::size_t later = 1;
    for (std::size_t index = 2; index < rises.size(); ++index) {
      if (rises[index].at - rises[index - 1].at < rises[later].at - rises[later - 1].at) later = index;
    }
    rises[later - 1].amount = std::min(rises[later - 1].amount + rises[later].amount, amount_limit);
    rises.erase(rises.begin() + static_cast<std::ptrdiff_t>(later));
  }
}

}  // namespace

std::uint64_t Growth::total() const {
  std::uint64_t sum = 0;
  for (const Rise& rise : rises) sum += rise.amount;
  return sum;
}

std::optional<std::uint64_t> Counter::rise_to(std::optional<std::uint64_t> reading) {
  const auto earlier = reading ? std::exchange(value, reading) : std::nullopt;
  if (!earlier) return std::nullopt;
  return std::min(*reading - std::min(*reading, *earlier), amount_limit);
}

void Counter::add(std::uint64_t rise, const GrowthLimit& limit, Instant at) {
  const Duration gap = at - std::exchange(read_at, at);
  std::erase_if(growth.rises, [&](const Rise& each) { return at - each.at >= limit.period; });
  if (at - growth.held_from >= limit.quiet_time) growth.excess = 0;
  if (rise == 0) return;

  // Over a longer gap only the average is known, so a daemon that was stopped sees no burst.
  const bool is_average = gap > limit.period;
  const double share = is_average ? std::chrono::duration<double>(limit.period) / gap : 1.0;
  const double total = static_cast<double>(rise) * share + static_cast<double>(growth.total());
  if (!is_average) growth.rises.push_back({at, rise});
  thin_out(growth.rises);

  const bool is_excess = total > limit.most;
  if (is_excess) growth.excess = std::max(growth.excess, static_cast<std::uint64_t>(std::ceil(total)));
  if (is_excess || limit.needs_silence) growth.held_from = at;
}

bool Counter::take(std::optional<std::uint64_t> reading, const GrowthLimit& limit, Instant at) {
  if (!reading) return false;
  const auto rise = rise_to(reading);
  add(rise.value_or(0), limit, at);
  return rise.has_value();
}

std::string move_to_memo(const Counters& counters) {
  auto json = nlohmann::json::object();
  for (const auto& [name, counter] : counters) {
    if (counter->growth.excess > 0 || !counter->growth.rises.empty()) json[name] = std::exchange(counter->growth, {});
  }
  return json.empty() ? "" : json_text(json);
}

std::map<std::string, Growth> growth_in(const std::string& memo) {
  return value_in_json<std::map<std::string, Growth>>(memo).value_or(std::map<std::string, Growth>());
}

void restore_from_memo(const std::string& memo, const Counters& counters) {
  for (auto& [name, growth] : growth_in(memo)) {
    if (const auto counter = counters.find(name); counter != counters.end())
      counter->second->growth = std::move(growth);
  }
}

}  // namespace accelvitals
