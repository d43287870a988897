#include "daemon/history/stored_event.hpp"

#include <algorithm>

#include "base/strings.hpp"

namespace accelvitals {

StoredEvent to_stored(HistoryEvent event, std::uint32_t witness) {
  constexpr std::size_t longest_text = 1000;
  constexpr std::size_t most_items = 32;
  std::size_t room = 3000;
  event.message = printable(event.message, longest_text);
  for (const auto& [name, whole] : std::exchange(event.evidence, {})) {
    std::string value = printable(whole, longest_text);
    if (name.size() + value.size() > room || event.evidence.size() == most_items) continue;
    room -= name.size() + value.size();
    event.evidence.emplace_back(name, std::move(value));
  }
  const WallTime time = event.time;
  return {std::move(event), 1, time, witness};
}

std::string value_in(const Pairs& pairs, std::string_view name) {
  const auto item = std::ranges::find_if(pairs, [&](const auto& pair) { return pair.first == name; });
  return item != pairs.end() ? item->second : "";
}

Json stored_event_json(const StoredEvent& event) {
  Json json = event_json(event);
  json["count"] = event.count;
  json["last"] = time_text(event.last);
  return json;
}

std::string history_line(const StoredEvent& event) {
  Json json = stored_event_json(event);
  json["witness"] = event.witness;
  return dump(json) + "\n";
}

std::optional<StoredEvent> event_in_line(std::string_view line) {
  try {
    const Json json = parse_json(line);
    return StoredEvent{event_from(json), number_field(json, "count", UINT32_MAX), time_field(json, "last"),
                       number_field(json, "witness", UINT32_MAX)};
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

}  // namespace accelvitals
