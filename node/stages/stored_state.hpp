// A probe's state as text, and what earlier releases stored there.
#pragma once

#include "node/json.hpp"
#include "node/stages/migrated.hpp"

namespace accelvitals {

/// Format 1 was each probe's own. Format 2 also held faults and expected devices, which are now the verdict's.
constexpr int state_format = 3;

template <class State>
std::string state_text(const State& state) {
  return json_text({{"format", state_format}, {"state", state}});
}

/// Nothing for a text of another format or shape.
template <class State>
std::optional<State> state_in(std::string_view stored, int format) {
  const auto json = nlohmann::json::parse(stored, nullptr, false);
  try {
    if (json.contains("format") && json["format"] == format)
      return std::make_optional(json.at("state").template get<State>());
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
  return std::nullopt;
}

}  // namespace accelvitals
