// What a probe reports. The daemon and the exporters use the same types.
#pragma once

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
enum class Role : std::int8_t { standalone, source, symptom, deferral };
enum class StepKind : std::int8_t { vendor, advisory, own };
enum class MetricKind : std::int8_t { gauge, counter };

using Pairs = std::vector<std::pair<std::string, std::string>>;

/// A reason code. Declare each one once, as an `inline const` variable: that is what `explain` prints.
struct Reason {
  Reason(const char* its_code, Status its_status, Action its_action, Layer its_layer, Role its_role,
         const char* its_meaning) noexcept
      : code(its_code),
        status(its_status),
        action(its_action),
        layer(its_layer),
        role(its_role),
        meaning(its_meaning),
        previous(std::exchange(last_declared, this)) {}
  Reason(const Reason&) = delete;
  Reason& operator=(const Reason&) = delete;

  const char* code;
  Status status;
  Action action;
  Layer layer;
  Role role;
  const char* meaning;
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

  /// Adds evidence, unless the value is empty.
  void add(std::string name, std::string value) {
    if (!value.empty()) evidence.emplace_back(std::move(name), std::move(value));
  }
  [[nodiscard]] Finding with(std::string name, std::string value) && {
    add(std::move(name), std::move(value));
    return std::move(*this);
  }
  /// Departs from the reason's default status or action.
  [[nodiscard]] Finding as(Status other) && {
    status = other;
    return std::move(*this);
  }
  [[nodiscard]] Finding as(Action other) && {
    action = other;
    return std::move(*this);
  }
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
          .fix = std::move(fix)};
}

/// A measurement in base units.
struct Metric {
  std::string name{};
  std::string help{};
  double value = 0;
  Pairs labels{};
  MetricKind kind = MetricKind::gauge;
};

}  // namespace accelvitals
