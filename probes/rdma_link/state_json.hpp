#pragma once

#include "node/stages/counter_json.hpp"
#include "rdma_link/facts.hpp"

namespace accelvitals::rdma_link {

inline void to_json(nlohmann::json& to, const CounterHistory& counter) {
  to = static_cast<const Counter&>(counter);
  put_unless_default(to, "other_file", counter.other_file);
  put_unless_default(to, "retry_at", counter.retry_at);
  put_unless_default(to, "has_worked", counter.has_worked);
}

inline void from_json(const nlohmann::json& from, CounterHistory& counter) {
  counter = {from.get<Counter>(), from.value("other_file", ""), from.value("retry_at", Instant()),
             from.value("has_worked", false)};
}

ACCELVITALS_JSON(PortHistory, was_active, awaits_counted_drop, counters, proven_drops, member_drops, identified_at)
ACCELVITALS_JSON(State, boot_id, bridge_marks, ports, adapters)

}  // namespace accelvitals::rdma_link
