// What a probe reports. The daemon and the exporters use the same types. probe.h explains each enumeration.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "accelvitals/probe.h"

namespace accelvitals {

/// Ordered from best to worst.
enum class Status : std::int8_t { skip = AV_SKIP, pass, warn, unknown, fail };
enum class Action : std::int8_t { none, restart_job, fix_software, reset_gpu, reboot, check_fabric, service_hardware };
enum class Layer : std::int8_t { hardware, kernel_module, device_nodes, libraries, api_calls, toolkits, site };
enum class Role : std::int8_t { standalone, source, symptom, deferral, no_evidence };
enum class Onset : std::int8_t { at_once, second_try, after_start, lasting, blocked_call };
enum class Recovery : std::int8_t { next_pass, same_condition, reset, repair };
enum class Condition : std::int8_t { routine, load, deep };
enum class StepKind : std::int8_t { vendor, advisory, own };
enum class LoadRole : std::int8_t { none, watches, makes };
enum class MetricKind : std::int8_t { gauge, counter };

using Pairs = std::vector<std::pair<std::string, std::string>>;

/// What a reason code means, and what its findings are unless they say otherwise.
struct ReasonTraits {
  const char* code = nullptr;
  Status status = Status::fail;
  Action action = Action::none;
  Layer layer = Layer::site;
  Role role = Role::standalone;
  Onset onset = Onset::at_once;
  Recovery recovery = Recovery::next_pass;
  const char* meaning = nullptr;
  const char* explains = nullptr;  ///< As in av_relations, as is the next.
  bool makes_reboot_unsafe = false;
};

/// A reason code. Declare each one once, as an `inline const` variable: that is what `explain` prints.
struct Reason : ReasonTraits {
  explicit Reason(const ReasonTraits& traits) noexcept
      : ReasonTraits(traits), previous(std::exchange(last_declared, this)) {}
  Reason(const Reason&) = delete;
  Reason& operator=(const Reason&) = delete;

  const Reason* previous;

  /// Hidden, so that each plugin and program has a list of its own.
  __attribute__((visibility("hidden"))) static inline const Reason* last_declared = nullptr;
};

/// Tells a probe's findings apart. An empty device or subject is null in the report.
struct Key {
  std::string check{};
  std::string device{};
  std::string subject{};

  auto operator<=>(const Key&) const = default;
};

/// How hard a test works a device.
struct Intensity {
  std::chrono::milliseconds length{};
  std::int64_t watts = 0;

  bool operator==(const Intensity&) const = default;
};

struct Finding {
  Key key{};
  Status status = Status::pass;
  std::string reason{};
  Action action = Action::none;
  Layer layer = Layer::site;
  Role role = Role::standalone;
  std::string message{};
  std::string fix{};
  Pairs evidence{};
  Onset onset = Onset::at_once;
  Recovery recovery = Recovery::next_pass;
  Condition condition = Condition::routine;
  std::string memo{};
  std::vector<std::string> extent{};
  Intensity intensity{};
  bool is_shared = false;

  /// Adds evidence, unless the value is empty.
  void add(std::string name, std::string value) {
    if (!value.empty()) evidence.emplace_back(std::move(name), std::move(value));
  }
  [[nodiscard]] Finding with(std::string name, std::string value) && {
    add(std::move(name), std::move(value));
    return std::move(*this);
  }
  /// Departs from the reason's default status, action or onset.
  [[nodiscard]] Finding as(Status other) && {
    status = other;
    return std::move(*this);
  }
  [[nodiscard]] Finding as(Action other) && {
    action = other;
    return std::move(*this);
  }
  [[nodiscard]] Finding as(Onset other) && {
    onset = other;
    return std::move(*this);
  }
  [[nodiscard]] Finding under(Condition other) && {
    condition = other;
    return std::move(*this);
  }
  [[nodiscard]] Finding covering(std::vector<std::string> its_extent) && {
    extent = std::move(its_extent);
    return std::move(*this);
  }
  /// It shows neither a fault nor health.
  [[nodiscard]] bool is_deferral() const { return role == Role::deferral || role == Role::no_evidence; }
  [[nodiscard]] bool is_problem() const { return status > Status::pass; }
  [[nodiscard]] bool is(const Reason& other) const { return reason == other.code; }

  bool operator==(const Finding&) const = default;
};

using Findings = std::vector<Finding>;

inline Finding passed(Key key, std::string message) { return {.key = std::move(key), .message = std::move(message)}; }

inline Finding found(const Reason& reason, Key key, std::string message, std::string fix = {}) {
  return {.key = std::move(key),
          .status = reason.status,
          .reason = reason.code,
          .action = reason.action,
          .layer = reason.layer,
          .role = reason.role,
          .message = std::move(message),
          .fix = std::move(fix),
          .onset = reason.onset,
          .recovery = reason.recovery};
}

/// Something that the daemon remembers for a probe. The fields are those of av_memo.
struct Memo {
  Key key{};
  std::string reason{};
  std::string text{};

  bool operator==(const Memo&) const = default;
};

using Memos = std::vector<Memo>;

/// The card that is in a device's slot. What is not known is empty.
struct Card {
  std::string device{};
  std::string uuid{};
  std::string serial{};

  bool operator==(const Card&) const = default;
};

enum class DevicePresence : std::int8_t { unknown, absent, present };

/// What one run knows of a device. The fields are those of av_device.
struct DeviceInfo {
  std::string device{};
  std::string kind{};
  DevicePresence presence = DevicePresence::unknown;
  Pairs details{};
  Pairs jobs{};  ///< Each a pid and its job.

  bool operator==(const DeviceInfo&) const = default;
};

/// Something that happened. The fields are those of av_history_event.
struct HistoryEvent {
  std::string kind{};
  std::string device{};
  std::string job{};
  std::string message{};
  Pairs evidence{};
  std::chrono::sys_seconds time{};

  bool operator==(const HistoryEvent&) const = default;
};

/// A measurement in base units.
struct Metric {
  std::string name{};
  std::string help{};
  double value = 0;
  Pairs labels{};
  MetricKind kind = MetricKind::gauge;
};

}  // namespace accelvitals
