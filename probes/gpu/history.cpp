#include "gpu/history.hpp"

#include "base/format.hpp"

namespace accelvitals::gpu {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view history_version = "1";
constexpr Duration window = 10min;
/// Two sightings further apart than this do not show that something lasted.
constexpr Duration longest_gap = 15min;
constexpr std::array counters{&LinkErrors::pcie_replays, &LinkErrors::nvlink_replays, &LinkErrors::nvlink_recoveries,
                              &LinkErrors::nvlink_crc};
constexpr std::size_t sample_fields = 1 + counters.size();

bool was_reset(const LinkErrors& before, const LinkErrors& after) {
  return std::ranges::any_of(counters, [&](auto counter) {
    return (before.*counter).has_value() != (after.*counter).has_value() || after.*counter < before.*counter;
  });
}

std::string field_of(const Reading& value) { return value ? std::to_string(*value) : "-"; }
std::string field_of(const std::optional<Instant>& at) {
  return at ? std::to_string(at->time_since_epoch().count()) : "-";
}

std::optional<Instant> instant_in(std::string_view field) {
  const auto ticks = parse_integer<Duration::rep>(field);
  return ticks && *ticks >= 0 ? std::optional(Instant(Duration(*ticks))) : std::nullopt;
}

std::optional<Sample> sample_in(const Strings& fields, std::size_t first) {
  const auto at = instant_in(fields[first]);
  if (!at) return std::nullopt;
  Sample sample{*at, {}};
  for (const auto counter : counters) sample.errors.*counter = parse_integer<Count>(fields[++first]);
  return sample;
}

}  // namespace

void GpuHistory::advance(const Readings& gpu, Instant at) {
  const bool is_unbroken = last_seen && *last_seen <= at && at - *last_seen <= longest_gap;
  if ((gpu.slowdown_reasons.value_or(0) & harmful_slowdowns) == 0) {
    slowed_since.reset();
  } else if (!slowed_since || !is_unbroken) {
    slowed_since = at;
  }
  last_seen = at;
  most_nvlinks = std::max(most_nvlinks, gpu.nvlinks.active.size());

  const Sample sample{at, gpu.errors};
  if (!older || !newer || newer->at > at || was_reset(newer->errors, gpu.errors)) {
    older = newer = sample;
  } else if (at - newer->at >= window) {
    older = std::exchange(newer, sample);
  }
}

History History::decode(std::string_view state, const std::string& boot) {
  History history{boot, {}};
  const Strings head = split(before(state, "\n"), '\t');
  if (head.size() != 2 || head[0] != history_version) return history;
  for (const auto& row : split(after(state, "\n"), '\n')) {
    const Strings fields = split(row, '\t');
    if (fields.size() != 4 + 2 * sample_fields) continue;
    GpuHistory& gpu = history.gpus[fields[0]];
    gpu.most_nvlinks = parse_integer<std::uint8_t>(fields[1]).value_or(0);
    if (head[1] != boot) continue;
    gpu.last_seen = instant_in(fields[2]);
    gpu.slowed_since = instant_in(fields[3]);
    gpu.older = sample_in(fields, 4);
    gpu.newer = sample_in(fields, 4 + sample_fields);
  }
  return history;
}

std::string History::encode() const {
  std::string state = text("{}\t{}", history_version, boot);
  for (const auto& [name, gpu] : gpus) {
    state += text("\n{}\t{}\t{}\t{}", name, gpu.most_nvlinks, field_of(gpu.last_seen), field_of(gpu.slowed_since));
    for (const auto& sample : {gpu.older, gpu.newer}) {
      state += "\t" + field_of(sample ? std::optional(sample->at) : std::nullopt);
      for (const auto counter : counters) state += "\t" + field_of(sample ? sample->errors.*counter : Reading());
    }
  }
  return state;
}

}  // namespace accelvitals::gpu
