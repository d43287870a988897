#include <nlohmann/json.hpp>

#include "driver/facts.hpp"

namespace accelvitals::driver {

State migrate(std::string_view stored) {
  try {
    const auto json = nlohmann::json::parse(stored);
    if (json.at("layout") != 1) return {};
    State state;
    json.at("gpus").get_to(state.gpus);
    json.at("fabric_manager_pid").get_to(state.fabric_manager_pid);
    for (const auto& [name, fields] : json.at("readings").get<std::map<std::string, Strings>>()) {
      if (!fields.empty()) state.readings.push_back({name, fields.front(), Strings(fields.begin() + 1, fields.end())});
    }
    return state;
  } catch (const nlohmann::json::exception&) {
    return {};
  }
}

}  // namespace accelvitals::driver
