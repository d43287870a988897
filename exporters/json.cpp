#include "exporters/json.hpp"

#include "report/device_json.hpp"
#include "report/finding_json.hpp"
#include "report/names.hpp"

namespace accelvitals {
namespace {

constexpr int schema = 1;

Json findings_json(const std::vector<ReportedFinding>& findings) {
  Json array = Json::array();
  for (const auto& finding : findings) array.push_back(finding_json(finding));
  return array;
}

Json probe_json(const ProbeReport& probe) {
  Json json;
  json["name"] = probe.name;
  json["status"] = name_of(probe.status);
  json["required"] = probe.required;
  json["finished"] = probe.finished ? Json(time_text(*probe.finished)) : Json();
  json["duration_seconds"] = std::chrono::duration<double>(probe.duration).count();
  json["findings"] = findings_json(probe.findings);
  return json;
}

ProbeReport probe_from(const Json& json) {
  ProbeReport probe;
  probe.name = text_field(json, "name");
  probe.status = status_field(json);
  probe.required = json.at("required");
  probe.finished = parse_time(text_field(json, "finished"));
  probe.duration =
      std::chrono::round<Duration>(std::chrono::duration<double>(json.at("duration_seconds").get<double>()));
  probe.findings = findings_from(json.at("findings"));
  return probe;
}

}  // namespace

std::string to_json(const Report& report) {
  Json json;
  json["schema"] = schema;
  json["status"] = name_of(report.status);
  json["node"] = report.node;
  json["time"] = time_text(report.time);
  json["summary"] = report.summary;
  json["cause"] = report.cause ? finding_json(*report.cause) : Json();
  json["findings"] = findings_json(report.findings);
  json["paused"] = report.is_paused;
  json["hardware_failure"] = report.has_hardware_failure;
  json["acceptances"] = acceptances_json(report.acceptances);
  json["devices"] = devices_json(report.devices);
  Json& probes = json["probes"] = Json::array();
  for (const auto& probe : report.probes) probes.push_back(probe_json(probe));
  return dump(json, 2) + "\n";
}

std::string to_json(const std::vector<Device>& devices) {
  Json json;
  json["schema"] = schema;
  json["devices"] = devices_json(devices);
  return dump(json, 2) + "\n";
}

std::string to_json(const std::string& node, const History& history) {
  Json json;
  json["schema"] = schema;
  json["node"] = node;
  Json& changes = json["changes"] = Json::array();
  for (const auto& change : history) changes.push_back(change_json(change));
  return dump(json, 2) + "\n";
}

Report report_from_json(std::string_view source) {
  const Json json = parse_json(source);
  if (json.at("schema") != schema) throw std::runtime_error("unknown schema");
  Report report;
  report.status = status_field(json);
  report.node = text_field(json, "node");
  report.time = time_field(json, "time");
  report.summary = text_field(json, "summary");
  if (!json.at("cause").is_null()) report.cause = finding_from(json["cause"]);
  report.findings = findings_from(json.at("findings"));
  report.is_paused = json.value("paused", false);
  report.has_hardware_failure = json.value("hardware_failure", false);
  report.acceptances = acceptances_from(json.value("acceptances", Json()));
  report.devices = devices_from(json.value("devices", Json()));
  for (const auto& probe : json.at("probes")) report.probes.push_back(probe_from(probe));
  return report;
}

}  // namespace accelvitals
