// Error counters, which are judged by how they change and never by their totals.
#pragma once

#include <span>

#include "rdma_link/judge/roster.hpp"

namespace accelvitals::rdma_link {

struct CounterRule {
  const char* file;    ///< Within the port's folder.
  const char* metric;  ///< As node_exporter names it.
  const char* what;
  const char* option = nullptr;  ///< The most that one period may bring.
  const char* limit = "0";       ///< The option's default.
  Duration period{};             ///< Zero for the configured window.
  std::uint64_t maximum = 0;     ///< Where it sticks; 0 for a counter that wraps.
  const Reason* reason = nullptr;
  double scale = 1;            ///< To base units.
  bool is_end_to_end = false;  ///< It also counts what a peer or the fabric beyond the cable does.

  [[nodiscard]] bool is_judged() const { return reason != nullptr; }
};

/// The first is for drops. Congestion and receiver-not-ready counters are never judged, since programs cause those.
std::span<const CounterRule> counter_rules();
bool is_for_drops(const CounterRule& rule);

/// Whether the port's count of lost carriers, which `facts` has, makes it worth asking its PHY.
bool may_have_new_phy_drops(const Port& port, const PortFacts& facts, const PortHistory& history);

/// A sample, set against its history.
struct CounterReading {
  const CounterRule* rule = nullptr;
  std::optional<std::uint64_t> value;
  bool is_comparable = false;  ///< There was an earlier value to set it against.
  bool is_saturated = false;
  bool is_unreadable = false;
};

/// One reading for each rule. It notes their change in the port's history.
std::vector<CounterReading> note_counters(const Port& port, const PortFacts& facts, PortHistory& history,
                                          const Options& options, Instant at);

/// Takes back what `judge_counters` gave to the verdict, as far as that still holds it.
void restore_growth(const std::string& port, PortHistory& history, const Memory& memory);
/// The `flaps`, `errors` and `counters` checks. The growth behind a problem goes into its memo.
Findings judge_counters(const Port& port, PortHistory& history, const std::vector<CounterReading>& readings,
                        const Options& options);

}  // namespace accelvitals::rdma_link
