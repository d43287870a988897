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
/// Release 0.1.0 wrote these; later fields follow them.
constexpr std::size_t first_fields = 4 + 2 * sample_fields;
constexpr std::size_t all_fields = first_fields + 3;

// Utilisation in percent. Little load is enough to say that a fault needed it, and much to show that it has gone.
constexpr Count some_load = 10;
constexpr Count heavy_load = 50;

bool has_load(const Readings& gpu, Count percent) {
  // MIG has no utilisation.
  return gpu.utilization ? *gpu.utilization >= percent
                         : (gpu.slowdown_reasons.value_or(0) & nvidia::ml::slowdown_idle) == 0;
}

void follow_slowdown(GpuHistory& history, const Readings& gpu, Instant at) {
  const bool is_unbroken = history.last_seen && *history.last_seen <= at && at - *history.last_seen <= longest_gap;
  const auto follow = [&](std::optional<Instant>& since, bool holds) {
    if (!holds || !is_unbroken) since.reset();
    if (holds && !since) since = at;
  };
  const bool is_slowed = (gpu.slowdown_reasons.value_or(0) & harmful_slowdowns) != 0;
  const bool is_load_unknown = gpu.unread.contains(Topic::utilization);
  history.was_slowed_under_load =
      is_slowed && (history.was_slowed_under_load || is_load_unknown || has_load(gpu, some_load));
  follow(history.slowed_since, is_slowed);
  follow(history.sound_under_load_since, !is_slowed && !is_load_unknown && has_load(gpu, heavy_load));
  history.last_seen = at;
}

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
  if (!gpu.unread.contains(Topic::slowdown)) follow_slowdown(*this, gpu, at);
  had_sram_fault = gpu.sram_threshold_exceeded.value_or(had_sram_fault);
  most_nvlinks = std::max(most_nvlinks, gpu.nvlinks.active.size());

  Sample sample{at, gpu.errors};
  for (const auto counter : counters) {
    if (newer && !gpu.unread.empty() && !(sample.errors.*counter)) sample.errors.*counter = newer->errors.*counter;
  }
  if (!older || !newer || newer->at > at || was_reset(newer->errors, sample.errors)) {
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
    Strings fields = split(row, '\t');
    if (fields.size() != first_fields && fields.size() != all_fields) continue;
    fields.resize(all_fields);
    GpuHistory& gpu = history.gpus[fields[0]];
    gpu.most_nvlinks = parse_integer<std::uint8_t>(fields[1]).value_or(0);
    gpu.had_sram_fault = fields[first_fields] == "1";
    if (head[1] != boot) continue;
    gpu.last_seen = instant_in(fields[2]);
    gpu.slowed_since = instant_in(fields[3]);
    gpu.older = sample_in(fields, 4);
    gpu.newer = sample_in(fields, 4 + sample_fields);
    gpu.was_slowed_under_load = fields[first_fields + 1] == "1";
    gpu.sound_under_load_since = instant_in(fields[first_fields + 2]);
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
    state +=
        text("\t{:d}\t{:d}\t{}", gpu.had_sram_fault, gpu.was_slowed_under_load, field_of(gpu.sound_under_load_since));
  }
  return state;
}

}  // namespace accelvitals::gpu
