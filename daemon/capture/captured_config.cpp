#include "daemon/capture/captured_config.hpp"

namespace accelvitals {
namespace {

Json json_of(const Yaml& value) {  // NOLINT(misc-no-recursion): parse_yaml limits the depth
  Json json = value.kind == Yaml::Kind::list ? Json::array() : Json();
  if (value.kind == Yaml::Kind::scalar) json = value.scalar;
  for (const Yaml& item : value.items) (json.is_array() ? json.emplace_back() : json[item.key]) = json_of(item);
  return json;
}

Json for_judging(Json config) {
  if (!config.is_object()) return config;
  for (const char* key :
       {"listen", "local_listen", "report_socket", "web_config", "state_dir", "plugin_dir", "log_format"})
    config.erase(key);
  if (!config.contains("probes")) return config;
  for (Json& probe : config["probes"]) {
    if (!probe.contains("command")) continue;
    Json& command = probe["command"];
    if (!command.empty()) command = Json::array({command.front()});
  }
  return config;
}

}  // namespace

Json captured_config(const Config& config) { return for_judging(json_of(config.document)); }

void drop_options(Json& captured, const std::string& probe) {
  if (!captured.contains("probes") || !captured["probes"].contains(probe)) return;
  Json& settings = captured["probes"][probe];
  Json kept;
  for (const auto& key : ProbeConfig::common_keys()) {
    if (settings.contains(key)) kept[key] = settings[key];
  }
  settings = std::move(kept);
}

Config replayed_config(const Json& captured, const std::string& capture_file) {
  return parse_config(dump(for_judging(captured)), capture_file + ", in its config");
}

}  // namespace accelvitals
