#include "daemon/worker/host.hpp"

#include <unistd.h>

#include <cstddef>
#include <span>

#include "base/descriptor.hpp"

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

void on_step(const av_run* /*run*/, const char* call, const av_key* key, std::int32_t kind) {
  std::optional<Step> step;
  if (call != nullptr) step = Step{call, key != nullptr ? copy(*key) : Key{"run"}, enumerator(kind, StepKind::own)};
  send(record::step(step));
}

void on_finding(const av_run* /*run*/, const av_finding* raw) {
  require_abi(raw != nullptr && raw->size >= offsetof(av_finding, evidence_count) + sizeof raw->evidence_count,
              "a finding of the wrong size");
  send(record::finding({copy(raw->key), status_from(raw->status), copy(raw->reason),
                        enumerator(raw->action, Action::service_hardware), enumerator(raw->layer, Layer::site),
                        enumerator(raw->role, Role::deferral), copy(raw->message), copy(raw->fix),
                        copy(raw->evidence, raw->evidence_count)}));
}

void on_metric(const av_run* /*run*/, const av_metric* raw) {
  require_abi(raw != nullptr && raw->size >= offsetof(av_metric, label_count) + sizeof raw->label_count,
              "a metric of the wrong size");
  send(record::metric({copy(raw->name), copy(raw->help), raw->value, copy(raw->labels, raw->label_count),
                       enumerator(raw->kind, MetricKind::counter)}));
}

}  // namespace

void send(const std::string& record) {
  if (!write_all(record_descriptor, record)) ::_exit(1);
}

PluginDescription describe(const av_probe& probe, const std::string& code_to_explain) {
  PluginDescription description;
  description.name = copy(probe.name);
  description.interval = Duration(probe.interval_ms);
  description.timeout = Duration(probe.timeout_ms);
  description.driver = copy(probe.driver);
  description.builds_on = words(copy(probe.builds_on));
  description.wake_on = probe.wake_on;
  description.opt_in = probe.opt_in != 0;
  description.follows = words(copy(probe.follows));
  description.log_words = words(copy(probe.log_words));
  for (const av_option& option : std::span(probe.options, probe.option_count)) {
    description.options.push_back(
        {copy(option.name), enumerator(option.kind, AV_OPTION_DURATION), words(copy(option.choices))});
  }
  for (const av_reason& reason : std::span(probe.reasons, probe.reason_count)) {
    description.reasons.push_back({copy(reason.code), status_from(reason.status),
                                   enumerator(reason.action, Action::service_hardware), copy(reason.meaning)});
  }
  if (!code_to_explain.empty() && probe.explain != nullptr)
    description.explanation = copy(probe.explain(code_to_explain.c_str()));
  return description;
}

std::string run_probe(const av_probe& probe, WorkerRequest request) {
  for (const av_option& option : std::span(probe.options, probe.option_count)) {
    if (option.fallback != nullptr) request.settings.try_emplace(copy(option.name), Strings{option.fallback});
  }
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
  return copy(probe.run(&host));
}

}  // namespace accelvitals
