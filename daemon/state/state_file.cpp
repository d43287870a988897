#include "daemon/state/state_file.hpp"

#include "base/format.hpp"
#include "daemon/control/messages.hpp"
#include "daemon/protocol/step_json.hpp"

namespace accelvitals {
namespace {

constexpr int format_version = 1;

Instant instant_field(const Json& object, const char* name) { return Instant(duration_field(object, name)); }

Json findings_json(const std::vector<ReportedFinding>& findings) {
  Json array = Json::array();
  for (const auto& finding : findings) array.push_back(full_finding_json(finding));
  return array;
}

Json memory_json(const ProbeMemory& memory) {
  Json json;
  json["state"] = memory.state;
  json["failures"] = findings_json(memory.failures);
  json["clears"] = memory.clears;
  if (const auto& result = memory.result) {
    Json& saved = json["result"];
    saved["finished"] = time_text(result->finished);
    saved["finished_at_ms"] = result->finished_at.time_since_epoch().count();
    saved["duration_ms"] = result->duration.count();
    saved["extension_ms"] = result->extension.count();
    if (result->hardware) saved["hardware"] = *result->hardware;
    saved["findings"] = findings_json(result->findings);
  }
  return json;
}

ProbeMemory memory_from(const Json& json) {
  ProbeMemory memory{json.at("state"), findings_from(json.at("failures")), {}, json.value("clears", Strings{})};
  if (!json.contains("result")) return memory;
  const Json& saved = json["result"];
  LastResult result{findings_from(saved.at("findings")),  {},
                    time_field(saved, "finished"),        instant_field(saved, "finished_at_ms"),
                    duration_field(saved, "duration_ms"), duration_field(saved, "extension_ms")};
  if (saved.contains("hardware")) result.hardware = saved["hardware"].get<bool>();
  // A result from the future would never expire.
  if (result.finished_at <= now()) memory.result = std::move(result);
  return memory;
}

Json stuck_json(const StuckWorker& worker) {
  Json json;
  json["probe"] = worker.probe;
  json["driver"] = worker.driver;
  json["step"] = step_json(worker.step);
  json["group"] = worker.group;
  Json& processes = json["processes"] = Json::array();
  for (const auto& process : worker.processes) {
    Json& entry = processes.emplace_back();
    entry["id"] = process.id;
    entry["started"] = process.started;
  }
  return json;
}

StuckWorker stuck_from(const Json& json) {
  StuckWorker worker{text_field(json, "probe"),
                     text_field(json, "driver"),
                     step_from(json.at("step")),
                     number_field(json, "group", INT32_MAX),
                     {}};
  for (const auto& process : json.at("processes"))
    worker.processes.push_back(
        {number_field(process, "id", INT32_MAX), number_field(process, "started", std::uint64_t{INT64_MAX})});
  return worker;
}

Json pause_json(const Pause& pause) {
  Json json;
  json["end_ms"] = pause.end.time_since_epoch().count();
  json["since"] = time_text(pause.since);
  json["until"] = time_text(pause.until);
  return json;
}

Pause pause_from(const Json& json) {
  return {std::min(instant_field(json, "end_ms"), now() + control::longest_pause), time_field(json, "since"),
          time_field(json, "until")};
}

}  // namespace

std::string encode_state(const SavedState& state) {
  Json json;
  json["format"] = format_version;
  json["boot"] = state.boot;
  Json& probes = json["probes"] = Json::object();
  for (const auto& [name, memory] : state.probes) probes[name] = memory_json(memory);
  for (const auto& worker : state.stuck) json["stuck"].push_back(stuck_json(worker));
  if (state.pause) json["pause"] = pause_json(*state.pause);
  for (const auto& change : *state.history) json["history"].push_back(change_json(change));
  return dump(json) + "\n";
}

SavedState decode_state(std::string_view source, const std::string& boot) {
  const Json json = parse_json(source);
  if (!json.contains("format")) throw std::runtime_error("it has no format number");
  const int format = number_field(json, "format", INT32_MAX);
  if (format > format_version)
    throw NewerState(text("its format is {}, and this release reads up to {}", format, format_version));
  SavedState state{boot};
  const bool is_this_boot = json.at("boot") == boot;
  for (const auto& [name, saved] : json.at("probes").items()) {
    ProbeMemory& memory = state.probes[name] = memory_from(saved);
    if (!is_this_boot) memory.note_reboot();
  }
  History history;
  for (const auto& change : json.value("history", Json())) history.push_back(change_from(change));
  state.history = std::make_shared<const History>(std::move(history));
  if (!is_this_boot) return state;
  for (const auto& worker : json.value("stuck", Json())) state.stuck.push_back(stuck_from(worker));
  if (json.contains("pause")) state.pause = pause_from(json["pause"]);
  return state;
}

}  // namespace accelvitals
