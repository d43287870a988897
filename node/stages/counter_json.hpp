#pragma once

#include "node/json.hpp"
#include "node/stages/counter.hpp"

namespace accelvitals {

// A node has up to two thousand counters, and they must fit in a probe's state. So a rise is a pair, and a field that
// has its default is left out.
inline void to_json(nlohmann::json& to, const Rise& rise) { to = nlohmann::json::array({rise.at, rise.amount}); }
inline void from_json(const nlohmann::json& from, Rise& rise) { rise = {from.at(0), from.at(1).get<std::uint32_t>()}; }

template <class Value>
void put_unless_default(nlohmann::json& to, const char* name, const Value& value) {
  if (value != Value{}) to[name] = value;
}

inline void to_json(nlohmann::json& to, const Growth& growth) {
  to = nlohmann::json::object();
  if (!growth.rises.empty()) to["rises"] = growth.rises;
  put_unless_default(to, "excess", growth.excess);
  put_unless_default(to, "held_from", growth.held_from);
}

inline void from_json(const nlohmann::json& from, Growth& growth) {
  growth = {from.value("rises", std::vector<Rise>()), from.value("excess", std::uint64_t{0}),
            from.value("held_from", Instant())};
  growth.rises.resize(std::min(growth.rises.size(), Growth::rise_limit));
}

inline void to_json(nlohmann::json& to, const Counter& counter) {
  to = counter.growth;
  put_unless_default(to, "value", counter.value);
  put_unless_default(to, "read_at", counter.read_at);
}

inline void from_json(const nlohmann::json& from, Counter& counter) {
  counter = {from.value("value", std::optional<std::uint64_t>()), from.value("read_at", Instant()), from.get<Growth>()};
}

}  // namespace accelvitals
