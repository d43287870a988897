// Error counters, which are judged by how they change and never by their totals.
#pragma once

#include <span>

#include "rdma_link/roster.hpp"

namespace accelvitals::rdma {

struct CounterRule {
  const char* file;    ///< Within the port's folder.
  const char* metric;  ///< As node_exporter names it.
  const char* what;
  const char* option = nullptr;  ///< The most that one period may bring.
  const char* limit = "0";       ///< The option's default.
  Duration period{};             ///< Zero for the configured window.
  std::uint64_t maximum = 0;     ///< Where it sticks; 0 for a counter that wraps.
  const Reason* reason = nullptr;
  double scale = 1;  ///< To base units.

  [[nodiscard]] bool is_judged() const { return reason != nullptr; }
};

/// The first is for drops. Congestion and receiver-not-ready counters are never judged, since programs cause those.
std::span<const CounterRule> counter_rules();

struct Limits {
  /// Also how long a port must be quiet before a finding clears.
  Duration window = std::chrono::hours(1);
  std::vector<double> most;  ///< For each rule.

  static Limits of(const Run& run);
};

struct CounterReading {
  const CounterRule* rule = nullptr;
  std::optional<std::uint64_t> value;
  bool is_comparable = false;  ///< There was an earlier value to set it against.
  bool is_saturated = false;
  bool is_unreadable = false;
};

/// Reads a port's counters, one for each rule, and notes their change in its memory.
std::vector<CounterReading> take_readings(const NodeFiles& files, const Port& port, PortMemory& memory,
                                          const Limits& limits, Instant at);

/// The `flaps`, `errors` and `counters` checks.
Findings judge_counters(const Port& port, const PortMemory& memory, const std::vector<CounterReading>& readings,
                        const Limits& limits);

}  // namespace accelvitals::rdma
