// Formats 1 and 2 also held the GPUs that had been seen working.
#include "driver/facts.hpp"
#include "driver/judge/judge.hpp"
#include "node/stages/stored_state.hpp"

namespace accelvitals::driver {

Migrated<State> migrate(std::string_view stored) {
  try {
    const auto json = state_in<nlohmann::json>(stored, 2).value_or(nlohmann::json::parse(stored));
    State state;
    json.at("fabric_manager_pid").get_to(state.fabric_manager_pid);
    if (json.value("layout", 0) == 1) {
      for (const auto& [name, fields] : json.at("readings").get<std::map<std::string, Strings>>()) {
        if (!fields.empty())
          state.readings.push_back({name, fields.front(), Strings(fields.begin() + 1, fields.end())});
      }
    } else {
      json.at("boot_id").get_to(state.boot_id);
      json.at("module").get_to(state.module);
      for (const auto& each : json.at("readings"))
        state.readings.push_back({each.at("name"), each.at("stamp"), each.at("values")});
    }
    return {state, {.expected = expecting(json.at("gpus"))}};
  } catch (const nlohmann::json::exception&) {
    return {};
  }
}

}  // namespace accelvitals::driver
