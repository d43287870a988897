#pragma once

#include "kernel_log/adapters.hpp"
#include "kernel_log/policy.hpp"
#include "support/kmsg/kernel_messages.hpp"

namespace accelvitals::kernel_log {

struct Facts {
  Ledger ledger;
  KernelLogReading reading;
  std::chrono::seconds uptime{};  ///< Zero if it is not known.
  std::optional<WallTime> booted;
  bool has_hardware = false;
  AdapterUses adapters;
};

/// One failure a device at most, with all that is held against it; one warning for each lesser sort of event.
Findings judge(const Facts& facts, const Policy& policy);
std::vector<Metric> measurements(const Ledger& ledger);

}  // namespace accelvitals::kernel_log
