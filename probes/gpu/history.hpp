// What the gpu probe carries from one run to the next.
#pragma once

#include <map>

#include "base/time.hpp"
#include "gpu/readings.hpp"

namespace accelvitals::gpu {

struct Sample {
  Instant at;
  LinkErrors errors;
};

struct GpuHistory {
  std::size_t most_nvlinks = 0;  ///< It outlives a reboot, as does the next.
  bool had_sram_fault = false;   ///< For runs that may not read the flag.
  std::optional<Instant> last_seen;
  std::optional<Instant> slowed_since;
  bool was_slowed_under_load = false;  ///< At some time since `slowed_since`.
  std::optional<Instant> sound_under_load_since;
  /// Growth is measured from the older one, which is 10 to 20 minutes old once the probe has run that long.
  std::optional<Sample> older;
  std::optional<Sample> newer;

  /// Takes in this run's readings. Call it before they are judged. What gave an error changes nothing.
  void advance(const Readings& gpu, Instant at);
};

struct History {
  std::string boot;
  std::map<std::string, GpuHistory> gpus;  ///< By address and UUID, so that a new card starts afresh.

  /// Garbled text reads as no history.
  static History decode(std::string_view state, const std::string& boot);
  [[nodiscard]] std::string encode() const;
};

/// The bits of `slowdown_reasons` that are no part of normal work.
inline constexpr Count harmful_slowdowns = nvidia::ml::slowdown_hardware | nvidia::ml::slowdown_software_thermal |
                                           nvidia::ml::slowdown_hardware_thermal | nvidia::ml::slowdown_power_brake;

}  // namespace accelvitals::gpu
