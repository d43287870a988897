#include "daemon/state/state_file.hpp"

#include "base/format.hpp"
#include "daemon/control/messages.hpp"
#include "daemon/protocol/step_json.hpp"
#include "report/device_json.hpp"

namespace accelvitals {
namespace {

/// Raised only for a change that an earlier release would misread, so that a downgrade keeps the holds too.
constexpr int format_version = 1;

Instant instant_field(const Json& object, const char* name) { return Instant(duration_field(object, name)); }

Duration::rep ticks_of(Instant at) { return at.time_since_epoch().count(); }

Json findings_json(const std::vector<ReportedFinding>& findings) {
  Json array = Json::array();
  for (const auto& finding : findings)
    array.emplace_back(full_finding_json(finding))["first_seen_ms"] = ticks_of(finding.first_seen);
  return array;
}

std::vector<ReportedFinding> saved_findings_from(const Json& array) {
  std::vector<ReportedFinding> findings;
  for (const auto& json : array) {
    ReportedFinding& finding = findings.emplace_back(finding_from(json));
    finding.first_seen = instant_field(json, "first_seen_ms");
    // Release 0.1.0 saved no course. These two are all that it could save which a pass must not end.
    if (!json.contains("recovery") && is_among(finding.reason, Strings{"wrong_result", "loopback_corrupt"}))
      finding.recovery = Recovery::repair;
  }
  return findings;
}

Json result_json(const LastResult& result) {
  Json json;
  json["finished"] = time_text(result.finished);
  json["finished_at_ms"] = ticks_of(result.finished_at);
  json["duration_ms"] = result.duration.count();
  json["extension_ms"] = result.extension.count();
  if (result.hardware) json["hardware"] = *result.hardware;
  if (result.uptime) json["uptime_ms"] = result.uptime->count();
  if (result.started) json["started_ms"] = ticks_of(*result.started);
  json["complete"] = result.complete;
  json["findings"] = findings_json(result.findings);
  return json;
}

std::optional<LastResult> result_from(const Json& json, Instant at) {
  LastResult result{saved_findings_from(json.at("findings")),
                    {},
                    time_field(json, "finished"),
                    instant_field(json, "finished_at_ms"),
                    duration_field(json, "duration_ms"),
                    duration_field(json, "extension_ms")};
  if (json.contains("hardware")) result.hardware = json["hardware"].get<bool>();
  if (json.contains("uptime_ms")) result.uptime = duration_field(json, "uptime_ms");
  if (json.contains("started_ms")) result.started = instant_field(json, "started_ms");
  result.complete = json.value("complete", false);
  // A result from the future would never expire.
  return result.finished_at <= at ? std::optional(std::move(result)) : std::nullopt;
}

Json probe_json(const SavedProbe& probe) {
  Json json;
  json["state"] = probe.state;
  json["failures"] = findings_json(probe.holds);
  if (!probe.cleared.empty()) json["cleared"] = findings_json(probe.cleared);
  if (!probe.expected.empty()) json["expected"] = memos_json(probe.expected);
  for (const auto& [device, at] : probe.clears) {
    json["clears"].push_back(device);
    json["clears_ms"].push_back(ticks_of(at));
  }
  for (const auto& [device, card] : probe.cards) json["cards"].push_back(card_json(card));
  for (const auto& [key, since] : probe.unchecked) {
    json["unchecked"].push_back(pairs_json(
        {{"check", key.check}, {"device", key.device}, {"subject", key.subject}, {"since", time_text(since)}}));
  }
  if (probe.result) json["result"] = result_json(*probe.result);
  return json;
}

SavedProbe probe_from(const Json& json, Instant now) {
  SavedProbe probe{json.at("state"), saved_findings_from(json.at("failures"))};
  if (json.contains("result")) probe.result = result_from(json["result"], now);
  probe.cleared = saved_findings_from(json.value("cleared", Json()));
  probe.expected = memos_from(json.value("expected", Json()));
  const auto times = json.value("clears_ms", std::vector<Duration::rep>{});
  for (auto& device : json.value("clears", Strings{})) {
    // Release 0.1.0 kept no time. The command came after the probe's last run.
    const Instant unknown = probe.result ? probe.result->finished_at : Instant();
    const std::size_t index = probe.clears.size();
    probe.clears.push_back({std::move(device), index < times.size()
                                                   ? std::clamp(Instant(Duration(times[index])), Instant(), now)
                                                   : unknown});
  }
  for (const auto& each : json.value("cards", Json())) {
    const Card card = card_from(each);
    probe.cards[card.device] = card;
  }
  for (const auto& each : json.value("unchecked", Json())) probe.unchecked[key_from(each)] = time_field(each, "since");
  return probe;
}

Json absent_card_json(const AbsentCard& absent) {
  Json json = card_json(absent.card);
  json["holds"] = findings_json(absent.holds);
  for (const WallTime time : absent.failures) json["failures"].push_back(pairs_json({{"time", time_text(time)}}));
  return json;
}

AbsentCard absent_card_from(const Json& json) {
  AbsentCard absent{card_from(json), saved_findings_from(json.at("holds"))};
  for (const auto& each : json.value("failures", Json())) absent.failures.push_back(time_field(each, "time"));
  return absent;
}

DeviceList device_list_from(const Json& array) {
  std::vector<KnownDevice> devices;
  for (const auto& each : array) devices.push_back({reported_device_from(each), text_field(each, "tracked_by", 200)});
  return DeviceList(std::move(devices));
}

Json stuck_json(const StuckWorker& worker) {
  Json json;
  json["probe"] = worker.probe;
  json["driver"] = worker.driver;
  json["step"] = step_json(worker.step);
  json["part"] = worker.part;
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
                     {},
                     json.value("part", "")};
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

Pause pause_from(const Json& json, Instant at) {
  return {std::min(instant_field(json, "end_ms"), at + control::longest_pause), time_field(json, "since"),
          time_field(json, "until")};
}

}  // namespace

std::string encode_state(const SavedState& state) {
  Json json;
  json["format"] = format_version;
  if (state.write_number) json["write_number"] = *state.write_number;
  json["boot"] = state.place.boot;
  json["machine"] = pairs_json({{"firmware", state.place.machine.firmware}, {"system", state.place.machine.system}});
  const SavedVerdict& verdict = state.verdict;
  Json& probes = json["probes"] = Json::object();
  for (const auto& [name, probe] : verdict.probes) probes[name] = probe_json(probe);
  for (const auto& [device, times] : verdict.failures) {
    for (const WallTime time : times)
      json["failures"].push_back(pairs_json({{"device", device}, {"time", time_text(time)}}));
  }
  for (const AbsentCard& absent : verdict.absent_cards) json["absent_cards"].push_back(absent_card_json(absent));
  json["acceptances"] = acceptances_json(verdict.acceptances);
  for (const KnownDevice& device : verdict.devices.all())
    json["devices"].emplace_back(device_json(device))["tracked_by"] = device.tracked_by;
  for (const auto& worker : state.stuck) json["stuck"].push_back(stuck_json(worker));
  if (verdict.pause) json["pause"] = pause_json(*verdict.pause);
  for (const auto& change : *state.history) json["history"].push_back(change_json(change));
  for (const auto& [series, labels] : state.versions) json["versions"][series] = pairs_json(labels);
  return dump(json) + "\n";
}

SavedState decode_state(std::string_view source, const NodeBoot& place, Instant at) {
  const Json json = parse_json(source);
  if (!json.contains("format")) throw std::runtime_error("it has no format number");
  const int format = number_field(json, "format", INT32_MAX);
  if (format > format_version)
    throw NewerState(text("its format is {}, and this release reads up to {}", format, format_version));
  SavedState state{place};
  const bool is_this_boot = json.at("boot") == place.boot;
  const Json machine = json.value("machine", Json::object());
  state.was_of_another_machine =
      place.machine.is_other_than({text_field(machine, "firmware"), text_field(machine, "system")});
  if (json.contains("write_number")) state.write_number = number_field(json, "write_number", INT64_MAX / 2);
  SavedVerdict& verdict = state.verdict;
  for (const auto& [name, saved] : json.at("probes").items()) verdict.probes[name] = probe_from(saved, at);
  for (const auto& each : json.value("failures", Json()))
    verdict.failures[text_field(each, "device", 256)].push_back(time_field(each, "time"));
  verdict.devices = device_list_from(json.value("devices", Json()));
  for (const auto& each : json.value("absent_cards", Json())) verdict.absent_cards.push_back(absent_card_from(each));
  if (state.was_of_another_machine) {
    verdict.note_other_machine();
    return state;
  }
  verdict.acceptances = acceptances_from(json.value("acceptances", Json()));
  History history;
  for (const auto& change : json.value("history", Json())) history.push_back(change_from(change));
  state.history = std::make_shared<const History>(std::move(history));
  const Json versions = json.value("versions", Json::object());
  for (const auto& [series, labels] : versions.items()) state.versions[series] = pairs_from(labels);
  state.is_of_this_boot = is_this_boot;
  if (!is_this_boot) {
    for (const auto& [name, probe] : verdict.probes)
      std::ranges::copy_if(probe.holds, std::back_inserter(state.ended_by_reboot),
                           [](const Finding& hold) { return hold.status == Status::fail && is_cured_by_reboot(hold); });
    verdict.note_reboot();
    return state;
  }
  for (const auto& worker : json.value("stuck", Json())) state.stuck.push_back(stuck_from(worker));
  if (json.contains("pause")) verdict.pause = pause_from(json["pause"], at);
  return state;
}

}  // namespace accelvitals
