// What the adapters that have logged faults are to this node.
#pragma once

#include "kernel_log/facts.hpp"

namespace accelvitals::kernel_log {

enum class AdapterUse : std::uint8_t {
  unknown,     ///< Jobs may need it, but it may be that no loopback can ever test it.
  tested,      ///< It has an active InfiniBand port for jobs, so the loopback will give its verdict.
  left_alone,  ///< Jobs do not need it.
  removed,     ///< A virtual function that has left the bus.
};

/// By PCI address, for each adapter with an open fatal fault.
using AdapterUses = std::map<std::string, AdapterUse>;
AdapterUses adapter_uses(const Facts& facts, const Options& options, const Ledger& ledger);

inline bool is_fatal_to_adapter(const Entry& entry) {
  return entry.event.is_of_nic() && is_fatal(entry.event.severity) && entry.phase != Phase::over;
}

}  // namespace accelvitals::kernel_log
