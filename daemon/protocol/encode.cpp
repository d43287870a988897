#include <cfloat>

#include "daemon/protocol/step_json.hpp"
#include "daemon/protocol/wire.hpp"
#include "report/names.hpp"

namespace accelvitals {
namespace {

std::string line(const char* kind, Json body) {
  Json json;
  json[kind] = std::move(body);
  return dump(json) + "\n";
}

Json interests_json(const DeclaredInterests& interests) {
  Json json;
  json["watches"] = Json::array();
  for (const auto& watch : interests.watches) {
    Json& entry = json["watches"].emplace_back();
    entry["kind"] = static_cast<int>(watch.kind);
    entry["event"] = watch.event;
    entry["places"] = join(watch.places, " ");
    entry["names"] = join(watch.names, " ");
  }
  json["expectations"] = Json::array();
  for (const auto& expectation : interests.expectations) {
    Json& entry = json["expectations"].emplace_back();
    entry["name"] = expectation.name;
    entry["kind"] = static_cast<int>(expectation.kind);
    // JSON has no infinity.
    entry["least"] = std::max(expectation.least, -DBL_MAX);
    entry["most"] = std::min(expectation.most, DBL_MAX);
    entry["stem"] = expectation.stem;
    entry["form"] = expectation.form;
  }
  json["unsafe_variables"] = join(interests.unsafe_variables, " ");
  json["machine_variables"] = join(interests.machine_variables, " ");
  return json;
}

}  // namespace

std::string encode_request(const WorkerRequest& request) {
  Json json;
  json["protocol"] = protocol_version;
  json["task"] = static_cast<int>(request.task);
  json["explain"] = request.explain;
  json["plugin"] = request.plugin;
  json["command"] = request.command;
  json["driver"] = request.driver;
  json["root"] = request.root;
  json["part"] = request.part;
  json["state"] = request.state;
  json["settings"] = request.settings;
  json["job_environment"] = request.job_environment;
  json["is_captured"] = request.is_captured;
  json["replayed_facts"] = request.replayed_facts;
  json["deep_budget_ms"] = request.deep_budget.count();
  json["load_ms"] = request.load_time.count();
  json["holds"] = memos_json(request.holds);
  json["expected"] = memos_json(request.expected);
  for (const auto& [device, at] : request.clears) json["clears"].push_back({device, at.time_since_epoch().count()});
  for (const auto& [check, device, is_busy, began] : request.outcomes)
    json["outcomes"].push_back({check, device, is_busy, began.time_since_epoch().count()});
  return dump(json);
}

WorkerRequest decode_request(std::string_view source) {
  const Json json = parse_json(source);
  if (json.at("protocol") != protocol_version)
    throw std::runtime_error("the daemon and its worker are of different releases");
  WorkerRequest request{number_field(json, "task", WorkerRequest::Task::find_job),
                        json.at("explain"),
                        json.at("plugin"),
                        json.at("command"),
                        json.at("driver"),
                        json.at("root"),
                        json.at("part"),
                        json.at("state"),
                        json.at("settings"),
                        json.at("job_environment"),
                        duration_field(json, "deep_budget_ms"),
                        {},
                        {}};
  request.is_captured = json.at("is_captured");
  request.replayed_facts = json.at("replayed_facts");
  request.load_time = Duration(json.value("load_ms", Duration::rep{0}));
  request.holds = memos_from(json.at("holds"));
  request.expected = memos_from(json.at("expected"));
  const auto instant = [](const Json& ticks) { return Instant(Duration(ticks.get<Duration::rep>())); };
  for (const auto& each : json.value("clears", Json())) request.clears.push_back({each.at(0), instant(each.at(1))});
  for (const auto& each : json.value("outcomes", Json()))
    request.outcomes.push_back({each.at(0), each.at(1), each.at(2), instant(each.at(3))});
  return request;
}

std::string record::hello() { return line("hello", protocol_version); }

Json step_json(const std::optional<Step>& step) {
  Json json;
  if (step) {
    json["call"] = step->call;
    json["check"] = step->key.check;
    json["device"] = step->key.device;
    json["subject"] = step->key.subject;
    json["kind"] = static_cast<int>(step->kind);
  }
  return json;
}

std::string record::step(const std::optional<Step>& step) { return line("step", step_json(step)); }

std::string record::finding(const Finding& finding) { return line("finding", full_finding_json({finding})); }

std::string record::metric(const Metric& metric) {
  Json json;
  json["name"] = metric.name;
  json["help"] = metric.help;
  json["value"] = metric.value;
  json["labels"] = pairs_json(metric.labels);
  json["kind"] = static_cast<int>(metric.kind);
  return line("metric", std::move(json));
}

std::string record::progress(const std::string& words) { return line("progress", words); }

std::string record::state(const std::string& state) { return line("state", state); }

std::string record::expected(const Memos& memos) { return line("expected", memos_json(memos)); }

std::string record::part(const Part& part) {
  return line("part", pairs_json({{"name", part.name}, {"driver", part.driver}}));
}

std::string record::hardware(bool present) { return line("hardware", present); }

std::string record::card(const Card& card) { return line("card", card_json(card)); }

std::string record::device(const DeviceInfo& device) {
  Json json = pairs_json({{"device", device.device}, {"kind", device.kind}});
  json["presence"] = static_cast<int>(device.presence);
  json["details"] = pairs_json(device.details);
  json["jobs"] = pairs_json(device.jobs);
  return line("device", std::move(json));
}

std::string record::event(const HistoryEvent& event) { return line("event", event_json(event)); }

std::string record::started(Instant at) {
  return line("started", {{"at_ms", std::max(at, Instant()).time_since_epoch().count()}});
}

std::string record::facts(const std::string& facts) { return line("facts", facts); }

std::string record::job(const std::string& name) { return line("job", {{"name", name}}); }

std::string record::retry_on_failure(bool wanted) { return line("retry_on_failure", wanted); }

std::string record::description(const PluginDescription& description) {
  Json json;
  json["name"] = description.name;
  json["interval_ms"] = description.interval.count();
  json["timeout_ms"] = description.timeout.count();
  json["driver"] = description.driver;
  json["builds_on"] = join(description.builds_on, " ");
  json["wake_on"] = description.wake_on;
  json["opt_in"] = description.opt_in;
  json["on_demand"] = description.on_demand;
  json["runs_in_pause"] = description.runs_in_pause;
  json["load_role"] = description.load_role;
  json["can_replay"] = description.can_replay;
  json["follows"] = join(description.follows, " ");
  json["log_words"] = join(description.log_words, " ");
  json["explanation"] = description.explanation;
  json["interests"] = interests_json(description.interests);
  if (const auto& mistake = description.mistake)
    json["mistake"] = {{"option", mistake->option}, {"words", mistake->words}};
  json["options"] = Json::array();
  for (const auto& option : description.options) {
    Json& entry = json["options"].emplace_back();
    entry["name"] = option.name;
    entry["kind"] = static_cast<int>(option.kind);
    entry["choices"] = join(option.choices, " ");
  }
  json["reasons"] = Json::array();
  for (const auto& reason : description.reasons) {
    Json& entry = json["reasons"].emplace_back();
    entry["code"] = reason.code;
    entry["status"] = name_of(reason.status);
    entry["action"] = static_cast<int>(reason.action);
    entry["meaning"] = reason.meaning;
    entry["onset"] = static_cast<int>(reason.onset);
    entry["recovery"] = static_cast<int>(reason.recovery);
    entry["explains"] = join(reason.relations.explains, " ");
    entry["makes_reboot_unsafe"] = reason.relations.makes_reboot_unsafe;
  }
  return line("description", std::move(json));
}

std::string record::done(const std::string& error, bool refused) {
  Json json;
  json["error"] = error;
  json["refused"] = refused;
  return line("done", std::move(json));
}

}  // namespace accelvitals
