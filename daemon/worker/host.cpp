#include "daemon/worker/host.hpp"

#include <unistd.h>

#include <cstddef>
#include <cstring>
#include <span>

#include "base/node_files.hpp"

namespace accelvitals {
namespace {

struct Host : av_run {
  const WorkerRequest* request = nullptr;
};

const WorkerRequest& request_of(const av_run* run) { return *static_cast<const Host*>(run)->request; }

std::string copy(const char* value) { return value != nullptr ? value : ""; }

Key copy(const av_key& key) { return {copy(key.check), copy(key.device), copy(key.subject)}; }

Pairs copy(const av_pair* pairs, std::size_t count) {
  Pairs all;
  for (const av_pair& pair : std::span(pairs, count)) all.emplace_back(copy(pair.name), copy(pair.value));
  return all;
}

/// No exception may cross the plugin's frames, so a breach of the ABI ends the run here.
void require_abi(bool condition, const char* breach) {
  if (condition) return;
  send(record::done(std::string("the plugin passed ") + breach));
  ::_exit(0);
}

Status status_from(std::int32_t number) {
  require_abi(number >= AV_SKIP && number <= AV_FAIL, "an invalid status");
  return static_cast<Status>(number);
}

template <class Enumeration>
Enumeration enumerator(std::int32_t number, Enumeration last) {
  require_abi(number >= 0 && number <= static_cast<int>(last), "a number outside its enumeration");
  return static_cast<Enumeration>(number);
}

/// A struct of an older release lacks the last fields, which then read as zero.
template <class Struct>
Struct extended(const Struct& raw) {
  Struct whole{};
  std::memcpy(&whole, &raw, std::min(raw.size, sizeof whole));
  return whole;
}

const char* on_setting(const av_run* run, const char* name, std::size_t index) {
  const auto& settings = request_of(run).settings;
  const auto found = settings.find(copy(name));
  return found != settings.end() && index < found->second.size() ? found->second[index].c_str() : nullptr;
}

const char* on_job_variable(const av_run* run, const char* name) {
  const std::string prefix = copy(name) + "=";
  for (const auto& variable : request_of(run).job_environment) {
    if (variable.starts_with(prefix)) return variable.c_str() + prefix.size();
  }
  return nullptr;
}

void on_step(const av_run* run, const char* call, const av_key* key, std::int32_t kind) {
  std::optional<Step> step;
  if (call != nullptr) step = Step{call, key != nullptr ? copy(*key) : Key{"run"}, enumerator(kind, StepKind::own)};
  if (run->load_ms > 0 && step && step->kind == StepKind::own && key == nullptr) send(record::progress(call));
  send(record::step(step));
}

void on_finding(const av_run* /*run*/, const av_finding* given) {
  require_abi(given != nullptr && given->size >= offsetof(av_finding, memo), "a finding of the wrong size");
  const av_finding raw = extended(*given);
  Strings extent;
  for (const char* each : std::span(raw.extent, raw.extent_count)) extent.push_back(copy(each));
  send(record::finding({copy(raw.key),
                        status_from(raw.status),
                        copy(raw.reason),
                        enumerator(raw.action, Action::service_hardware),
                        enumerator(raw.layer, Layer::site),
                        enumerator(raw.role, Role::no_evidence),
                        copy(raw.message),
                        copy(raw.fix),
                        copy(raw.evidence, raw.evidence_count),
                        enumerator(raw.course.onset, Onset::blocked_call),
                        enumerator(raw.course.recovery, Recovery::repair),
                        enumerator(raw.condition, Condition::deep),
                        copy(raw.memo),
                        extent,
                        {Duration(raw.intensity.length_ms), raw.intensity.watts},
                        raw.is_shared != 0}));
}

void on_expected(const av_run* /*run*/, const av_memo* raw, std::size_t count) {
  Memos memos;
  for (const av_memo& memo : std::span(raw, count)) memos.push_back({copy(memo.key), "", copy(memo.text)});
  send(record::expected(memos));
}

std::vector<av_memo> raw_memos(const Memos& memos) {
  std::vector<av_memo> raw;
  raw.reserve(memos.size());
  for (const auto& [key, reason, memo] : memos)
    raw.push_back({{key.check.c_str(), key.device.c_str(), key.subject.c_str()}, reason.c_str(), memo.c_str()});
  return raw;
}

void on_card(const av_run* /*run*/, const av_card* raw) {
  require_abi(raw != nullptr && raw->size >= offsetof(av_card, serial) + sizeof raw->serial,
              "a card of the wrong size");
  send(record::card({copy(raw->device), copy(raw->uuid), copy(raw->serial)}));
}

void on_device(const av_run* /*run*/, const av_device* raw) {
  require_abi(raw != nullptr && raw->size >= offsetof(av_device, job_count) + sizeof raw->job_count,
              "a device of the wrong size");
  send(record::device({copy(raw->device), copy(raw->kind), enumerator(raw->presence, DevicePresence::present),
                       copy(raw->details, raw->detail_count), copy(raw->jobs, raw->job_count)}));
}

void on_history_event(const av_run* /*run*/, const av_history_event* raw) {
  require_abi(raw != nullptr && raw->size >= offsetof(av_history_event, unix_time) + sizeof raw->unix_time,
              "an event of the wrong size");
  const WallTime given{std::chrono::seconds(raw->unix_time)};
  send(record::event({copy(raw->kind), copy(raw->device), copy(raw->job), copy(raw->message),
                      copy(raw->evidence, raw->evidence_count),
                      raw->unix_time > 0 ? std::min(given, wall_now()) : wall_now()}));
}

void on_metric(const av_run* /*run*/, const av_metric* raw) {
  require_abi(raw != nullptr && raw->size >= offsetof(av_metric, label_count) + sizeof raw->label_count,
              "a metric of the wrong size");
  send(record::metric({copy(raw->name), copy(raw->help), raw->value, copy(raw->labels, raw->label_count),
                       enumerator(raw->kind, MetricKind::counter)}));
}

DeclaredInterests interests_of(const av_probe& probe) {
  DeclaredInterests interests;
  for (const av_watch& watch : std::span(probe.watches, probe.watch_count)) {
    interests.watches.push_back(
        {enumerator(watch.kind, AV_WATCH_UEVENTS), watch.event, words(copy(watch.places)), words(copy(watch.names))});
  }
  for (const av_expectation& each : std::span(probe.expectations, probe.expectation_count)) {
    interests.expectations.push_back({copy(each.name), enumerator(each.kind, AV_EXPECT_TEXTS), each.least, each.most,
                                      copy(each.stem), copy(each.form)});
  }
  interests.unsafe_variables = words(copy(probe.unsafe_variables));
  interests.machine_variables = words(copy(probe.machine_variables));
  return interests;
}

void add_defaults(const av_probe& probe, std::map<std::string, Strings>& settings) {
  for (const av_option& option : std::span(probe.options, probe.option_count)) {
    if (option.fallback != nullptr) settings.try_emplace(copy(option.name), Strings{option.fallback});
  }
}

std::optional<OptionMistake> mistake_in_options(const av_probe& probe, const WorkerRequest& request) {
  if (probe.check_options == nullptr) return std::nullopt;
  const std::string prefix = (request.part.empty() ? copy(probe.name) : request.part) + ".";
  std::vector<av_pair> given;
  for (const auto& [name, values] : request.settings) {
    if (!name.starts_with(prefix)) continue;
    for (const auto& value : values) given.push_back({name.c_str() + prefix.size(), value.c_str()});
  }
  const av_pair* mistake = given.empty() ? nullptr : probe.check_options(given.data(), given.size());
  if (mistake == nullptr) return std::nullopt;
  return OptionMistake{copy(mistake->name), copy(mistake->value)};
}

}  // namespace

void send(const std::string& record) {
  if (!write_all(record_descriptor, record)) ::_exit(1);
}

PluginDescription describe(const av_probe& given, const WorkerRequest& request) {
  const av_probe probe = extended(given);
  PluginDescription description;
  description.name = copy(probe.name);
  description.interval = Duration(probe.interval_ms);
  description.timeout = Duration(probe.timeout_ms);
  description.driver = copy(probe.driver);
  description.builds_on = words(copy(probe.builds_on));
  description.wake_on = probe.wake_on;
  description.opt_in = probe.opt_in != 0;
  description.on_demand = probe.on_demand != 0;
  description.runs_in_pause = probe.runs_in_pause != 0;
  description.load_role = enumerator(static_cast<std::int32_t>(probe.load_role), LoadRole::makes);
  description.can_replay = probe.can_replay != 0;
  description.follows = words(copy(probe.follows));
  description.log_words = words(copy(probe.log_words));
  description.interests = interests_of(probe);
  for (const av_option& option : std::span(probe.options, probe.option_count)) {
    description.options.push_back(
        {copy(option.name), enumerator(option.kind, AV_OPTION_DURATION), words(copy(option.choices))});
  }
  for (std::size_t index = 0; const av_reason& reason : std::span(probe.reasons, probe.reason_count)) {
    const av_course course = probe.courses != nullptr ? probe.courses[index] : av_course{};
    const av_relations relations = probe.relations != nullptr ? probe.relations[index] : av_relations{};
    ++index;
    description.reasons.push_back({copy(reason.code),
                                   status_from(reason.status),
                                   enumerator(reason.action, Action::service_hardware),
                                   copy(reason.meaning),
                                   enumerator(course.onset, Onset::blocked_call),
                                   enumerator(course.recovery, Recovery::repair),
                                   {words(copy(relations.explains)), relations.makes_reboot_unsafe != 0}});
  }
  if (!request.explain.empty() && probe.explain != nullptr)
    description.explanation = copy(probe.explain(request.explain.c_str()));
  description.mistake = mistake_in_options(probe, request);
  return description;
}

std::string run_probe(const av_probe& given, WorkerRequest request) {
  const av_probe probe = extended(given);
  add_defaults(probe, request.settings);
  const bool is_replay = !request.replayed_facts.empty();
  const std::string boot =
      is_replay ? "" : printable(NodeFiles(request.root).value("/proc/sys/kernel/random/boot_id"), 64);
  std::vector<av_clear> clears;
  clears.reserve(request.clears.size());
  for (const auto& [device, at] : request.clears) clears.push_back({device.c_str(), at.time_since_epoch().count()});
  std::vector<av_outcome> outcomes;
  outcomes.reserve(request.outcomes.size());
  for (const auto& [check, device, is_busy, began] : request.outcomes)
    outcomes.push_back({check.c_str(), device.c_str(), is_busy ? 1 : 0, began.time_since_epoch().count()});
  const auto holds = raw_memos(request.holds);
  const auto expected = raw_memos(request.expected);

  Host host{};
  host.request = &request;
  host.size = sizeof(av_run);
  host.root = request.root.c_str();
  host.state = request.state.c_str();
  host.part = request.part.c_str();
  host.setting = on_setting;
  host.job_variable = on_job_variable;
  host.step = on_step;
  host.finding = on_finding;
  host.metric = on_metric;
  host.set_state = [](const av_run*, const char* state) { send(record::state(copy(state))); };
  host.add_part = [](const av_run*, const char* part) { send(record::part({copy(part), ""})); };
  host.add_part_on = [](const av_run*, const char* part, const char* driver) {
    send(record::part({copy(part), copy(driver)}));
  };
  host.hardware = [](const av_run*, std::int32_t present) { send(record::hardware(present != 0)); };
  host.retry_on_failure = [](const av_run*, std::int32_t wanted) { send(record::retry_on_failure(wanted != 0)); };
  host.boot_id = boot.c_str();
  host.deep_budget_ms = request.deep_budget.count();
  host.load_ms = request.load_time.count();
  host.clears = clears.data();
  host.clear_count = clears.size();
  host.outcomes = outcomes.data();
  host.outcome_count = outcomes.size();
  host.holds = holds.data();
  host.hold_count = holds.size();
  host.expected = expected.data();
  host.expected_count = expected.size();
  host.set_expected = on_expected;
  host.card = on_card;
  host.device = on_device;
  host.history_event = on_history_event;
  host.started = [](const av_run*, std::int64_t at) { send(record::started(Instant(Duration(at)))); };
  host.is_captured = request.is_captured ? 1 : 0;
  host.set_facts = [](const av_run*, const char* facts) { send(record::facts(copy(facts))); };
  host.replayed_facts = is_replay ? request.replayed_facts.c_str() : nullptr;
  if (request.task == WorkerRequest::Task::run) return copy(probe.run(&host));
  if (probe.find_job != nullptr) send(record::job(copy(probe.find_job(&host))));
  return "";
}

}  // namespace accelvitals
