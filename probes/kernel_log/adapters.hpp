// What the adapters that have logged faults are to this node.
#pragma once

#include <map>

#include "accelvitals/probe.hpp"
#include "base/node_files.hpp"
#include "kernel_log/ledger.hpp"

namespace accelvitals::kernel_log {

enum class AdapterUse : std::uint8_t {
  unknown,     ///< Jobs may need it, but it may be that no loopback can ever test it.
  tested,      ///< It has an active InfiniBand port for jobs, so the loopback will give its verdict.
  left_alone,  ///< A virtual function, the management NIC, or one that the config leaves out.
  removed,     ///< A virtual function that has left the bus.
};

/// By PCI address, for each adapter with an open fatal fault.
using AdapterUses = std::map<std::string, AdapterUse>;
AdapterUses read_adapter_uses(const Run& run, const NodeFiles& files, const Ledger& ledger);

}  // namespace accelvitals::kernel_log
