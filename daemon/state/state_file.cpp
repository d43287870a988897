#include "daemon/state/state_file.hpp"

#include "base/format.hpp"
#include "report/finding_json.hpp"

namespace accelvitals {
namespace {

constexpr int format_version = 1;

Json findings_json(const std::vector<ReportedFinding>& findings) {
  Json array = Json::array();
  for (const auto& finding : findings) array.push_back(full_finding_json(finding));
  return array;
}

Json memory_json(const ProbeMemory& memory) {
  Json json;
  json["state"] = memory.state;
  json["failures"] = findings_json(memory.failures);
  if (const auto& result = memory.result) {
    Json& saved = json["result"];
    saved["finished"] = time_text(result->finished);
    saved["finished_at_ms"] = result->finished_at.time_since_epoch().count();
    saved["duration_ms"] = result->duration.count();
    if (result->hardware) saved["hardware"] = *result->hardware;
    saved["findings"] = findings_json(result->findings);
  }
  return json;
}

ProbeMemory memory_from(const Json& json) {
  ProbeMemory memory{json.at("state"), findings_from(json.at("failures")), {}};
  if (!json.contains("result")) return memory;
  const Json& saved = json["result"];
  LastResult result{findings_from(saved.at("findings")),
                    {},
                    time_field(saved, "finished"),
                    Instant(Duration(saved.at("finished_at_ms").get<std::int64_t>())),
                    Duration(saved.at("duration_ms").get<std::int64_t>())};
  if (saved.contains("hardware")) result.hardware = saved["hardware"].get<bool>();
  // A result from the future would never expire.
  if (result.finished_at <= now()) memory.result = std::move(result);
  return memory;
}

}  // namespace

std::string encode_state(const SavedState& state) {
  Json json;
  json["format"] = format_version;
  json["boot"] = state.boot;
  Json& probes = json["probes"] = Json::object();
  for (const auto& [name, memory] : state.probes) probes[name] = memory_json(memory);
  return dump(json) + "\n";
}

SavedState decode_state(std::string_view source, const std::string& boot) {
  const Json json = parse_json(source);
  const int format = json.at("format");
  if (format > format_version)
    throw NewerState(text("its format is {}, and this release reads up to {}", format, format_version));
  SavedState state{boot, {}};
  for (const auto& [name, saved] : json.at("probes").items()) {
    ProbeMemory& memory = state.probes[name] = memory_from(saved);
    if (json.at("boot") != boot) memory.note_reboot();
  }
  return state;
}

}  // namespace accelvitals
