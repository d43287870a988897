// Format 2 held the errors that had been seen. They become growth, which the first run gives to the verdict.
#include "host/facts.hpp"
#include "node/stages/stored_state.hpp"

namespace accelvitals::host {
namespace {

Counter counter_in(const nlohmann::json& function, const char* kind) {
  Counter counter{function.at("last").at(kind).get<std::uint64_t>(), function.at("read_at").get<Instant>()};
  for (const auto& rise : function.at("rises")) {
    const auto amount = rise.at("errors").at(kind).get<std::uint32_t>();
    if (amount == 0) continue;
    counter.growth.held_from = rise.at("at").get<Instant>();
    counter.growth.rises.push_back({counter.growth.held_from, amount});
  }
  counter.growth.excess = counter.growth.total();
  return counter;
}

}  // namespace

Migrated<State> migrate(std::string_view stored) {
  const auto json = state_in<nlohmann::json>(stored, 2);
  if (!json) return {};
  try {
    State state{json->at("boot_id").get<std::string>()};
    for (const auto& [address, function] : json->at("functions").items()) {
      AerCounters& counters = state.functions[address];
      counters = {counter_in(function, "correctable"), counter_in(function, "nonfatal"), counter_in(function, "fatal")};
      counters.fatal.add(function.at("fatal").get<std::uint32_t>(), no_error_in_a_boot, counters.fatal.read_at);
    }
    for (const auto& [part, count] : json->at("cleared_memory_errors").items())
      state.memory[part].value = count.get<std::uint64_t>();
    state.memory[corrupted_pages].value = json->at("cleared_corrupted_kib").get<std::uint64_t>();
    return {state};
  } catch (const nlohmann::json::exception&) {
    return {};
  }
}

}  // namespace accelvitals::host
