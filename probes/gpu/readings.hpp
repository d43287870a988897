// All that NVML says of one GPU in one run. What it does not support is left empty, never zero.
#pragma once

#include <map>

#include "support/nvidia/nvml_device.hpp"

namespace accelvitals::gpu {

using Count = nvidia::ml::Count;
using Reading = std::optional<Count>;

struct RowRemapping {
  Count corrected = 0;
  Count uncorrected = 0;
  bool is_pending = false;
  bool has_failed = false;
};

struct Fabric {
  enum class State : std::uint8_t { not_supported, not_started, in_progress, completed };

  State state = State::not_supported;
  int status = 0;  ///< An NVML result, once the state is `completed`.
  unsigned health_mask = 0;
  unsigned health_summary = 0;
};

/// The counters that are judged by how they grow.
struct LinkErrors {
  Reading pcie_replays;
  Reading nvlink_replays;
  Reading nvlink_recoveries;
  Reading nvlink_crc;
};

/// A check, or one input that several checks have.
enum class Topic : std::uint8_t {
  other,
  recovery_action,
  slowdown,
  persistence,
  mig,
  ecc,
  memory_repair,
  pcie,
  nvlink_states,
  nvlink_errors,
  fabric,
  utilization
};

struct Readings {
  std::string address;
  std::string uuid;
  std::string model;
  std::string serial;
  std::string vbios;
  std::optional<nvidia::NvmlFailure> distress;
  bool was_refused = false;
  std::map<Topic, std::string> unread;  ///< The first call of each topic that gave an error, and the error.

  Reading recovery_action;
  Reading slowdown_reasons;
  Reading persistence_mode;
  std::optional<std::size_t> mig_instances;  ///< Nothing unless MIG is on.

  Reading ecc_corrected;  ///< Since the last reset, as is the next.
  Reading ecc_uncorrected;
  std::optional<RowRemapping> rows;
  Reading retired_pages;
  std::optional<bool> sram_threshold_exceeded;
  bool was_sram_refused = false;
  std::optional<bool> is_unrepairable;
  bool is_other_repair_pending = false;  ///< Of a page, a memory channel or a group of cores.

  Reading pcie_width;
  Reading pcie_generation;  ///< The best that GPU and host share; the current one drops at idle.
  nvidia::NvLinks nvlinks;
  LinkErrors errors;
  std::optional<Fabric> fabric;

  Reading celsius;
  Reading milliwatts;
  Reading utilization;
  std::optional<nvidia::GpuMemory> memory;

  [[nodiscard]] Key key(const char* check) const { return {check, address}; }
};

Readings read_gpu(nvidia::NvmlDevice& device, std::string address);

/// The skip for something that the GPU does not report.
Finding unreported(const Readings& gpu, const char* check, std::string_view what);
/// The skip for a check whose call gave an error.
Finding not_judged(Key key, std::string_view error);
/// The finding if the topics were read without an error. Otherwise only a failure counts as evidence, since what was
/// not read may be failing.
Finding unless_unread(const Readings& gpu, std::initializer_list<Topic> topics, Finding finding);

}  // namespace accelvitals::gpu
