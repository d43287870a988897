// Release 0.1.0 stored the history as one row a GPU, with tabs between the fields.
#include "gpu/facts.hpp"

namespace accelvitals::gpu {
namespace {

constexpr std::array stored_counters{&LinkErrors::pcie_replays, &LinkErrors::nvlink_replays,
                                     &LinkErrors::nvlink_recoveries, &LinkErrors::nvlink_crc};
constexpr std::size_t sample_fields = 1 + stored_counters.size();

std::optional<Instant> instant_in(std::string_view field) {
  const auto ticks = parse_integer<Duration::rep>(field);
  return ticks && *ticks >= 0 ? std::optional(Instant(Duration(*ticks))) : std::nullopt;
}

std::optional<Sample> sample_in(const Strings& fields, std::size_t first) {
  const auto at = instant_in(fields[first]);
  if (!at) return std::nullopt;
  Sample sample{*at, {}};
  for (const auto counter : stored_counters) sample.errors.*counter = parse_integer<Count>(fields[++first]);
  return sample;
}

}  // namespace

History migrate(std::string_view stored) {
  const Strings head = split(before(stored, "\n"), '\t');
  if (head.size() != 2 || head[0] != "1") return {};
  History history{.boot = head[1]};
  for (const auto& row : split(after(stored, "\n"), '\n')) {
    const Strings fields = split(row, '\t');
    if (fields.size() != 4 + 2 * sample_fields) continue;
    history.gpus[std::string(before(fields[0], " "))] = {
        .uuid = std::string(after(fields[0], " ")),
        .most_nvlinks = parse_integer<std::uint8_t>(fields[1]).value_or(0),
        .last_seen = instant_in(fields[2]),
        .slowed_since = instant_in(fields[3]),
        .older = sample_in(fields, 4),
        .newer = sample_in(fields, 4 + sample_fields)};
  }
  return history;
}

}  // namespace accelvitals::gpu
