// The C++ face of the plugin ABI.
#pragma once

#include <cerrno>
#include <chrono>
#include <cstddef>
#include <exception>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "accelvitals/finding.hpp"
#include "accelvitals/probe.h"

namespace accelvitals {

/// A moment of this boot, on a clock that all of its processes share.
using Instant = std::chrono::time_point<std::chrono::steady_clock, std::chrono::milliseconds>;

/// Whether `device` is the one that is named, or one of its ports: mlx5_0 also stands for mlx5_0/1.
inline bool is_part_of(std::string_view device, const std::string& named) {
  return device == named || (!named.empty() && device.starts_with(named + "/"));
}

/// A `clear` that release 0.1.0 stored, and had not told the probe of.
struct Clear {
  std::string device;  ///< Empty for all.
  Instant at{};

  [[nodiscard]] bool covers(std::string_view other) const { return device.empty() || is_part_of(other, device); }
  bool operator==(const Clear&) const = default;
};

/// A device passed a check that this probe follows, or a job had it.
struct Outcome {
  std::string check;  ///< PROBE.CHECK
  std::string device;
  bool is_busy = false;
  Instant began{};
};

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

  [[nodiscard]] std::string boot_id() const { return run_->boot_id; }
  /// Nothing in an ordinary run.
  [[nodiscard]] std::optional<std::chrono::milliseconds> deep_budget() const {
    if (run_->deep_budget_ms == 0) return std::nullopt;
    return std::chrono::milliseconds(run_->deep_budget_ms);
  }
  /// Nothing in an ordinary run.
  [[nodiscard]] std::optional<std::chrono::milliseconds> load_time() const {
    if (run_->load_ms == 0) return std::nullopt;
    return std::chrono::milliseconds(run_->load_ms);
  }
  [[nodiscard]] std::vector<Clear> clears() const {
    std::vector<Clear> all;
    for (const av_clear& each : std::span(run_->clears, run_->clear_count))
      all.push_back({each.device, Instant(std::chrono::milliseconds(each.at_ms))});
    return all;
  }
  [[nodiscard]] Memos holds() const { return memos_in(run_->holds, run_->hold_count); }
  [[nodiscard]] Memos expected() const { return memos_in(run_->expected, run_->expected_count); }
  [[nodiscard]] std::vector<Outcome> outcomes() const {
    std::vector<Outcome> all;
    for (const av_outcome& each : std::span(run_->outcomes, run_->outcome_count))
      all.push_back({each.check, each.device, each.is_busy != 0, Instant(std::chrono::milliseconds(each.began_ms))});
    return all;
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
    std::vector<const char*> extent;
    extent.reserve(finding.extent.size());
    for (const auto& each : finding.extent) extent.push_back(each.c_str());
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
                         evidence.size(),
                         {static_cast<int>(finding.onset), static_cast<int>(finding.recovery)},
                         static_cast<int>(finding.condition),
                         finding.memo.c_str(),
                         extent.data(),
                         extent.size(),
                         {finding.intensity.length.count(), finding.intensity.watts},
                         finding.is_shared ? 1 : 0};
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
  void set_expected(const Memos& memos) const {
    std::vector<av_memo> raw;
    raw.reserve(memos.size());
    for (const Memo& memo : memos) raw.push_back({raw_key(memo.key), "", memo.text.c_str()});
    run_->set_expected(run_, raw.data(), raw.size());
  }
  void add_part(const std::string& part) const { run_->add_part(run_, part.c_str()); }
  void add_part(const std::string& part, const char* driver) const { run_->add_part_on(run_, part.c_str(), driver); }
  void hardware(bool present) const { run_->hardware(run_, present ? 1 : 0); }
  void card(const Card& card) const {
    const av_card raw{sizeof raw, card.device.c_str(), card.uuid.c_str(), card.serial.c_str()};
    run_->card(run_, &raw);
  }
  void device(const DeviceInfo& info) const {
    const auto details = raw_pairs(info.details);
    const auto jobs = raw_pairs(info.jobs);
    const av_device raw{sizeof raw,     info.device.c_str(), info.kind.c_str(), static_cast<int>(info.presence),
                        details.data(), details.size(),      jobs.data(),       jobs.size()};
    run_->device(run_, &raw);
  }
  void history_event(const HistoryEvent& event) const {
    const auto evidence = raw_pairs(event.evidence);
    const av_history_event raw{sizeof raw,
                               event.kind.c_str(),
                               event.device.c_str(),
                               event.job.c_str(),
                               event.message.c_str(),
                               evidence.data(),
                               evidence.size(),
                               event.time.time_since_epoch().count()};
    run_->history_event(run_, &raw);
  }
  void started(Instant at) const { run_->started(run_, at.time_since_epoch().count()); }
  [[nodiscard]] bool is_captured() const { return run_->is_captured != 0; }
  void set_facts(const std::string& facts) const {
    if (is_captured()) run_->set_facts(run_, facts.c_str());
  }
  [[nodiscard]] std::optional<std::string> replayed_facts() const { return optional_text(run_->replayed_facts); }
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
  static Memos memos_in(const av_memo* raw, std::size_t count) {
    Memos all;
    for (const auto& [key, reason, text] : std::span(raw, count))
      all.push_back({{key.check, key.device, key.subject}, reason, text});
    return all;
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

/// What a plugin wants watched, configured and kept from its runs. The fields are those of av_probe.
struct Interests {
  std::vector<av_watch> watches{};
  std::vector<av_expectation> expectations{};
  const char* unsafe_variables = nullptr;
  const char* machine_variables = nullptr;
};

struct OptionMistake {
  std::string option;
  std::string words;
};

/// What a plugin declares. The fields are those of av_probe.
struct Probe {
  const char* name = nullptr;
  std::chrono::milliseconds interval = std::chrono::minutes(1);
  std::chrono::milliseconds timeout = std::chrono::seconds(10);
  const char* driver = nullptr;
  const char* builds_on = nullptr;
  std::uint32_t wake_on = 0;
  Interests interests{};
  std::vector<av_option> options{};
  void (*run)(const Run&) = nullptr;
  std::string (*explain)(std::string_view code) = nullptr;  ///< Empty for a code that it does not know.
  bool opt_in = false;
  const char* follows = nullptr;
  const char* log_words = nullptr;
  std::string (*find_job)(const Run&) = nullptr;  ///< Empty if there is none.
  bool can_replay = false;
  std::optional<OptionMistake> (*check_options)(const Pairs& given) = nullptr;
  bool on_demand = false;
  LoadRole load_role = LoadRole::none;
  bool runs_in_pause = false;
};

/// The body of accelvitals_probe(): `return export_probe({.name = "lustre", .run = check_lustre});`
__attribute__((visibility("hidden"))) inline const av_probe* export_probe(Probe declared) {
  static const Probe probe = std::move(declared);
  static std::string answer;
  static std::vector<av_course> courses;
  static std::vector<av_relations> relations;
  static const auto reasons = [] {
    std::vector<av_reason> all;
    for (const Reason* reason = Reason::last_declared; reason != nullptr; reason = reason->previous) {
      all.push_back({reason->code, static_cast<int>(reason->status), static_cast<int>(reason->action),
                     static_cast<int>(reason->layer), static_cast<int>(reason->role), reason->meaning});
      courses.push_back({static_cast<int>(reason->onset), static_cast<int>(reason->recovery)});
      relations.push_back({reason->explains, reason->makes_reboot_unsafe ? 1 : 0});
    }
    return all;
  }();
  const auto run = [](const av_run* raw) -> const char* {
    if (raw->size < sizeof(av_run)) return "the plugin is built for a newer accelvitals than this one";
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
  const auto find_job = [](const av_run* raw) noexcept -> const char* {
    if (raw->size < sizeof(av_run)) return nullptr;
    answer = probe.find_job(Run(*raw));
    return answer.empty() ? nullptr : answer.c_str();
  };
  const auto check_options = [](const av_pair* given, std::size_t count) noexcept -> const av_pair* {
    static std::optional<OptionMistake> mistake;
    static av_pair raw_mistake;
    Pairs pairs;
    for (const av_pair& pair : std::span(given, count)) pairs.emplace_back(pair.name, pair.value);
    mistake = probe.check_options(pairs);
    if (!mistake) return nullptr;
    raw_mistake = {mistake->option.c_str(), mistake->words.c_str()};
    return &raw_mistake;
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
                            probe.log_words,
                            courses.data(),
                            probe.find_job != nullptr ? +find_job : nullptr,
                            probe.can_replay ? 1 : 0,
                            probe.interests.watches.data(),
                            probe.interests.watches.size(),
                            probe.interests.expectations.data(),
                            probe.interests.expectations.size(),
                            probe.interests.unsafe_variables,
                            probe.interests.machine_variables,
                            probe.check_options != nullptr ? +check_options : nullptr,
                            probe.on_demand ? 1 : 0,
                            static_cast<std::int64_t>(probe.load_role),
                            probe.runs_in_pause ? 1 : 0,
                            relations.data()};
  return &raw;
}

}  // namespace accelvitals
