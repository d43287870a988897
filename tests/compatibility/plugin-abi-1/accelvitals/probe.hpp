// The C++ face of the plugin ABI.
#pragma once

#include <cerrno>
#include <chrono>
#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "accelvitals/finding.hpp"
#include "accelvitals/probe.h"

namespace accelvitals {

/// One run of a probe: its settings, and the way to report. probe.h documents each call.
class Run {
 public:
  explicit Run(const av_run& run) : run_(&run) {}

  [[nodiscard]] std::string root() const { return run_->root; }
  [[nodiscard]] std::string_view state() const { return run_->state; }
  [[nodiscard]] std::string_view part() const { return run_->part; }

  [[nodiscard]] std::vector<std::string> settings(const char* name) const {
    std::vector<std::string> values;
    while (const char* value = run_->setting(run_, name, values.size())) values.emplace_back(value);
    return values;
  }
  [[nodiscard]] std::optional<std::string> setting(const char* name) const {
    return optional_text(run_->setting(run_, name, 0));
  }
  [[nodiscard]] std::optional<std::string> job_variable(const char* name) const {
    return optional_text(run_->job_variable(run_, name));
  }

  /// Whether `accelvitals clear` asks this run to forget what it remembers of a device or port.
  [[nodiscard]] bool clears(std::string_view device) const {
    for (const auto& cleared : settings("clear")) {
      if (cleared.empty() || device == cleared || device.starts_with(cleared + "/")) return true;
    }
    return false;
  }

  /// Calls `function` as an announced step.
  template <class Function>
  auto step(const char* call, const Key& key, Function function, StepKind kind = StepKind::vendor) const {
    const av_key raw = raw_key(key);
    run_->step(run_, call, &raw, static_cast<int>(kind));
    const StepEnd end{run_};
    return function();
  }

  /// Says how far the probe's own work has come, for the person who waits.
  void announce(const char* activity) const { run_->step(run_, activity, nullptr, AV_STEP_OWN); }

  void report(const Finding& finding) const {
    const auto evidence = raw_pairs(finding.evidence);
    const av_finding raw{sizeof raw,
                         raw_key(finding.key),
                         static_cast<int>(finding.status),
                         static_cast<int>(finding.action),
                         static_cast<int>(finding.layer),
                         static_cast<int>(finding.role),
                         finding.reason.c_str(),
                         finding.message.c_str(),
                         finding.fix.c_str(),
                         evidence.data(),
                         evidence.size()};
    run_->finding(run_, &raw);
  }
  void report(const Findings& findings) const {
    for (const auto& finding : findings) report(finding);
  }
  void measure(const Metric& metric) const {
    const auto labels = raw_pairs(metric.labels);
    const av_metric raw{sizeof raw,   metric.name.c_str(), metric.help.c_str(), static_cast<int>(metric.kind),
                        metric.value, labels.data(),       labels.size()};
    run_->metric(run_, &raw);
  }
  void set_state(const std::string& state) const { run_->set_state(run_, state.c_str()); }
  void add_part(const std::string& part) const { run_->add_part(run_, part.c_str()); }
  void add_part(const std::string& part, const char* driver) const { run_->add_part_on(run_, part.c_str(), driver); }
  void hardware(bool present) const { run_->hardware(run_, present ? 1 : 0); }

  void retry_on_failure(bool wanted) const { run_->retry_on_failure(run_, wanted ? 1 : 0); }

 private:
  struct StepEnd {
    const av_run* run;
    ~StepEnd() {
      const int error = errno;  // many calls give their result in it
      run->step(run, nullptr, nullptr, 0);
      errno = error;
    }
  };

  static std::optional<std::string> optional_text(const char* text) {
    if (text == nullptr) return std::nullopt;
    return text;
  }
  static av_key raw_key(const Key& key) { return {key.check.c_str(), key.device.c_str(), key.subject.c_str()}; }
  static std::vector<av_pair> raw_pairs(const Pairs& pairs) {
    std::vector<av_pair> raw;
    raw.reserve(pairs.size());
    for (const auto& [name, value] : pairs) raw.push_back({name.c_str(), value.c_str()});
    return raw;
  }

  const av_run* run_;
};

/// What a plugin declares. The fields are those of av_probe.
struct Probe {
  const char* name = nullptr;
  std::chrono::milliseconds interval = std::chrono::minutes(1);
  std::chrono::milliseconds timeout = std::chrono::seconds(10);
  const char* driver = nullptr;
  const char* builds_on = nullptr;
  std::uint32_t wake_on = 0;
  std::vector<av_option> options{};
  void (*run)(const Run&) = nullptr;
  std::string (*explain)(std::string_view code) = nullptr;  ///< Empty for a code that it does not know.
  bool opt_in = false;
  const char* follows = nullptr;
  const char* log_words = nullptr;
};

/// The body of accelvitals_probe(): `return export_probe({.name = "lustre", .run = check_lustre});`
__attribute__((visibility("hidden"))) inline const av_probe* export_probe(Probe declared) {
  static const Probe probe = std::move(declared);
  static std::string answer;
  static const auto reasons = [] {
    std::vector<av_reason> all;
    for (const Reason* reason = Reason::last_declared; reason != nullptr; reason = reason->previous) {
      all.push_back({reason->code, static_cast<int>(reason->status), static_cast<int>(reason->action),
                     static_cast<int>(reason->layer), static_cast<int>(reason->role), reason->meaning});
    }
    return all;
  }();
  const auto run = [](const av_run* raw) -> const char* {
    try {
      probe.run(Run(*raw));
      return nullptr;
    } catch (const std::exception& error) {
      answer = error.what();
      return answer.c_str();
    }
  };
  const auto explain = [](const char* code) -> const char* {
    answer = probe.explain != nullptr ? probe.explain(code) : "";
    return answer.empty() ? nullptr : answer.c_str();
  };
  static const av_probe raw{AV_ABI_VERSION,
                            sizeof raw,
                            probe.name,
                            static_cast<std::uint32_t>(probe.interval.count()),
                            static_cast<std::uint32_t>(probe.timeout.count()),
                            probe.driver,
                            probe.builds_on,
                            probe.wake_on,
                            probe.options.data(),
                            probe.options.size(),
                            reasons.data(),
                            reasons.size(),
                            run,
                            explain,
                            probe.opt_in ? 1 : 0,
                            probe.follows,
                            probe.log_words};
  return &raw;
}

}  // namespace accelvitals
