#include "daemon/capture/capture.hpp"

#include "base/format.hpp"
#include "daemon/capture/captured_config.hpp"
#include "report/names.hpp"

namespace accelvitals {
namespace {

/// A capture gets the lowest format that no earlier release would misread.
constexpr int plain_format = 1;
constexpr int capture_format = 2;  // with --deep or --load
constexpr std::size_t worker_limit = 4096;
constexpr int most_tries = 100;
constexpr JsonLimits capture_limits{.depth = 32};

/// A worker's output is stored as the records that it sent, so one checked reader serves both.
Json records_json(const WorkerOutput& output) {
  Json records = Json::array();
  const auto add = [&](const std::string& line) { records.push_back(Json::parse(line)); };
  for (const auto& finding : output.findings) add(record::finding(finding));
  for (const auto& metric : output.metrics) add(record::metric(metric));
  for (const auto& card : output.cards) add(record::card(card));
  for (const auto& device : output.devices) add(record::device(device));
  for (const auto& event : output.events) add(record::event(event));
  for (const auto& part : output.parts) add(record::part(part));
  if (output.hardware) add(record::hardware(*output.hardware));
  if (output.started) add(record::started(*output.started));
  if (output.retry_on_failure) add(record::retry_on_failure(true));
  if (!output.job.empty()) add(record::job(output.job));
  if (output.description) add(record::description(*output.description));
  if (output.step) add(record::step(output.step));
  if (output.done) add(record::done(output.error, output.refused));
  return records;
}

WorkerOutput output_from(const Json& records) {
  RecordParser parser;
  parser.feed(record::hello());
  for (const auto& each : records) parser.feed(dump(each) + "\n");
  if (!parser.violation().empty()) throw std::runtime_error("in a worker's records, " + parser.violation());
  return parser.take();
}

/// Null for what no replay could read, so that the worker's findings are shown as recorded.
Json facts_json(const std::string& facts) {
  try {
    return parse_json(facts, {.depth = capture_limits.depth - 4});
  } catch (const std::exception&) {
    return {};
  }
}

Json worker_json(const WorkerId& id, const WorkerResult& worker) {
  Json json;
  json["probe"] = id.probe;
  json["task"] = static_cast<int>(id.task);
  json["part"] = id.part;
  if (id.is_under_load) json["under_load"] = true;
  json["run"] = id.run;
  json["attempt"] = id.attempt;
  json["ending"] = static_cast<int>(worker.ending);
  json["began"] = worker.output.greeted;
  json["wait_status"] = worker.wait_status;
  json["detail"] = worker.detail;
  json["console"] = worker.console;
  json["pid"] = worker.pid;
  json["call_time_ms"] = worker.call_time.count();
  json["gathered"] = facts_json(worker.output.facts);
  json["records"] = records_json(worker.output);
  return json;
}

std::pair<WorkerId, WorkerResult> worker_from(const Json& json) {
  WorkerResult worker{number_field(json, "ending", WorkerResult::Ending::blocked),
                      output_from(json.at("records")),
                      number_field(json, "wait_status", INT32_MAX),
                      text_field(json, "detail"),
                      text_field(json, "console"),
                      number_field(json, "pid", INT32_MAX),
                      duration_field(json, "call_time_ms")};
  worker.output.greeted = json.at("began");
  if (!json.at("gathered").is_null()) worker.output.facts = dump(json["gathered"]);
  return {WorkerId{text_field(json, "probe", 200), number_field(json, "task", WorkerRequest::Task::find_job),
                   json.at("part"), json.value("under_load", false), number_field(json, "run", most_tries),
                   number_field(json, "attempt", most_tries)},
          std::move(worker)};
}

Capture read_fields(const Json& json) {
  if (!json.contains("capture_format")) throw std::runtime_error("it has no format number");
  if (const int format = number_field(json, "capture_format", INT32_MAX); format > capture_format) {
    throw std::runtime_error(
        text("its format is {}, and this release reads up to {}; upgrade accelvitals", format, capture_format));
  }
  Capture capture{.node = text_field(json, "node", 256),
                  .moment = {Instant(duration_field(json, "at_ms")), time_field(json, "time")},
                  .memory_shortage = text_field(json, "memory_shortage"),
                  .config = json.at("config"),
                  .only = json.at("only")};
  if (json.contains("uptime_ms")) capture.uptime = duration_field(json, "uptime_ms");
  if (json.contains("deep_budget_ms")) capture.deep_budget = duration_field(json, "deep_budget_ms");
  if (json.contains("load_ms")) capture.load_time = duration_field(json, "load_ms");
  for (const auto& [name, records] : json.at("outside_plugins").items()) {
    if (!is_name(name, "-"))
      throw std::runtime_error(text("'{}' is not a valid name for a probe", printable(name, 60)));
    capture.outside_plugins[name] = output_from(records).description;
  }
  capture.saved = decode_state(dump(json.at("state")), {}, capture.moment.at);
  if (json.at("workers").size() > worker_limit)
    throw std::runtime_error(text("it has more than {} workers", worker_limit));
  for (const auto& each : json["workers"]) capture.workers.insert(worker_from(each));
  return capture;
}

}  // namespace

Json capture_json(const Capture& capture) {
  Json json;
  json["capture_format"] = capture.deep_budget ? capture_format : plain_format;
  json["release"] = ACCELVITALS_VERSION;
  json["node"] = capture.node;
  json["time"] = time_text(capture.moment.wall);
  json["at_ms"] = capture.moment.at.time_since_epoch().count();
  if (capture.uptime) json["uptime_ms"] = capture.uptime->count();
  json["memory_shortage"] = capture.memory_shortage;
  json["report"] = capture.report;
  json["config"] = capture.config;
  json["only"] = capture.only;
  if (capture.deep_budget) json["deep_budget_ms"] = capture.deep_budget->count();
  if (capture.load_time) json["load_ms"] = capture.load_time->count();
  json["outside_plugins"] = Json::object();
  for (const auto& [name, description] : capture.outside_plugins) {
    WorkerOutput output;
    output.description = description;
    json["outside_plugins"][name] = records_json(output);
  }
  // Without the machine's ids, which are confidential. The state has been read for this boot already.
  json["state"] = Json::parse(encode_state({.verdict = capture.saved.verdict, .history = capture.saved.history}));
  // A replay does not run these plugins, and only they know what is secret in their options and state.
  for (const auto& [name, description] : capture.outside_plugins) {
    drop_options(json["config"], name);
    if (Json& probes = json["state"]["probes"]; probes.contains(name)) probes[name]["state"] = "";
  }
  json["workers"] = Json::array();
  for (const auto& [id, worker] : capture.workers) json["workers"].push_back(worker_json(id, worker));
  return json;
}

Capture capture_from(std::string_view source) {
  try {
    return read_fields(parse_json(source, capture_limits));
  } catch (const Json::exception& error) {
    throw std::runtime_error(printable(after(error.what(), "] "), 200));
  }
}

}  // namespace accelvitals
