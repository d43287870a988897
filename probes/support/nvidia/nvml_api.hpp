// The NVML calls that the probes make. A test compiles these against NVIDIA's header.
#pragma once

#include <array>
#include <cstdint>

#include "support/vendor_library.hpp"

namespace accelvitals::nvidia {

namespace ml {

using Result = int;
using Device = void*;
using Count = unsigned long long;

constexpr Result invalid_argument = 2;
constexpr Result not_supported = 3;
constexpr Result no_permission = 4;
constexpr Result not_found = 6;
constexpr Result insufficient_size = 7;
constexpr Result insufficient_power = 8;
constexpr Result timeout = 10;
constexpr Result irq_issue = 11;
constexpr Result function_not_found = 13;
constexpr Result corrupted_inforom = 14;
constexpr Result gpu_is_lost = 15;
constexpr Result reset_required = 16;
constexpr Result blocked_by_system = 17;
constexpr Result version_mismatch = 18;
constexpr Result out_of_memory = 20;
constexpr Result insufficient_resources = 23;
constexpr Result struct_version_refused = 25;
constexpr Result unknown = 999;

/// The host ran short, which says nothing of a GPU.
constexpr bool is_shortage(Result result) { return result == out_of_memory || result == insufficient_resources; }

constexpr int ecc_corrected = 0;
constexpr int ecc_uncorrected = 1;
constexpr int ecc_volatile = 0;
constexpr int sensor_gpu = 0;
constexpr int compute_mode_default = 0;

constexpr Count slowdown_idle = 0x1;
constexpr Count slowdown_hardware = 0x8;
constexpr Count slowdown_software_thermal = 0x20;
constexpr Count slowdown_hardware_thermal = 0x40;
constexpr Count slowdown_power_brake = 0x80;

// Field numbers from 251 up have moved between releases, so none is used.
constexpr unsigned field_retired_single_bit = 29;
constexpr unsigned field_retired_double_bit = 30;
constexpr unsigned field_retirement_pending = 31;
constexpr unsigned field_nvlink_replays = 161;
constexpr unsigned field_nvlink_recoveries = 162;
constexpr unsigned field_nvlink_crc_errors = 163;
constexpr unsigned field_nvlink5_recoveries = 215;
constexpr unsigned field_recovery_action = 230;

constexpr Count recovery_none = 0;
constexpr Count recovery_reset = 1;
constexpr Count recovery_reboot = 2;
constexpr Count recovery_drain_peers = 3;
constexpr Count recovery_drain_and_reset = 4;
constexpr Count recovery_imex = 5;
constexpr Count recovery_bus_reset = 6;
constexpr Count recovery_system_reboot = 7;

constexpr unsigned fabric_degraded_shift = 0;
constexpr unsigned fabric_route_recovery_shift = 2;
constexpr unsigned fabric_bad_route_shift = 4;
constexpr unsigned fabric_timeout_recovery_shift = 6;
constexpr unsigned fabric_configuration_shift = 8;
constexpr unsigned fabric_unhealthy = 2;
constexpr unsigned fabric_limited = 3;

/// The value of a versioned struct's first field.
template <class Struct>
constexpr unsigned version_of(unsigned number) {
  return static_cast<unsigned>(sizeof(Struct)) | number << 24U;
}

struct PciInfo {
  std::array<char, 16> short_address;
  unsigned domain, bus, device, device_id, subsystem_id;
  std::array<char, 32> address;
};

struct MemoryV1 {
  Count total, free, used;  ///< `used` includes what the driver reserves.
};

struct MemoryV2 {
  unsigned version = version_of<MemoryV2>(2);
  Count total = 0, reserved = 0, free = 0, used = 0;
};

struct Utilization {
  unsigned gpu, memory;
};

struct FieldValue {
  unsigned field = 0, scope = 0;
  long long timestamp = 0, latency = 0;
  int type = 0;
  Result result = function_not_found;
  Count bits = 0;  ///< A union, which `type` tells the member of.
};

struct SramStatus {
  unsigned version = version_of<SramStatus>(1);
  std::array<Count, 11> counts{};
  unsigned threshold_exceeded = 0;
};

struct RepairStatus {
  unsigned version = version_of<RepairStatus>(1);
  unsigned channel_pending = 0, tpc_pending = 0;
};

struct FabricV1 {
  std::array<unsigned char, 16> cluster{};
  Result status = 0;
  unsigned clique = 0;
  unsigned char state = 0;
};

struct FabricV2 {
  unsigned version = version_of<FabricV2>(2);
  FabricV1 info;
  unsigned health_mask = 0;
};

struct FabricV3 {
  FabricV2 head{version_of<FabricV3>(3), {}, 0};
  unsigned char health_summary = 0;
};

}  // namespace ml

/// An export that old drivers may lack, which then answers as NVML does for an unknown function.
template <class... Arguments>
class NvmlCall : public Export<ml::Result(Arguments...)> {
 public:
  using Plain = Export<ml::Result(Arguments...)>;
  using Plain::Plain;

  ml::Result operator()(Arguments... arguments) const {
    return *this ? Plain::operator()(arguments...) : ml::function_not_found;
  }
};

/// NVML, from nvmlInit to nvmlShutdown. An open handle would block a GPU reset, so none outlives a run.
struct Nvml {
  /// Throws LoadError. A failed nvmlInit is left in `init_result`.
  Nvml(const Run& run, const std::string& path, Key key, StepKind kind)
      : library(run, path, std::move(key), kind), init_result(init()) {}
  Nvml(const Nvml&) = delete;
  Nvml& operator=(const Nvml&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): an NvmlCall does not throw
  ~Nvml() {
    if (init_result == 0) shutdown();
  }

  /// "15 (GPU is lost)"
  [[nodiscard]] std::string describe(ml::Result result) const {
    const char* words = error_string ? error_string(result) : nullptr;
    return std::to_string(result) + (words != nullptr ? " (" + std::string(words) + ")" : "");
  }

  using Text = NvmlCall<ml::Device, char*, unsigned>;
  using Number = NvmlCall<ml::Device, unsigned*>;
  /// Asked only for the count: some drivers changed the entry's size without renaming the call.
  using Processes = NvmlCall<ml::Device, unsigned*, void*>;

  VendorLibrary library;
  NvmlCall<> init{library, "nvmlInit_v2"};
  NvmlCall<> shutdown{library, "nvmlShutdown"};
  Export<const char*(ml::Result)> error_string{library, "nvmlErrorString"};
  NvmlCall<unsigned*> count{library, "nvmlDeviceGetCount_v2"};
  NvmlCall<unsigned, ml::Device*> by_index{library, "nvmlDeviceGetHandleByIndex_v2"};
  NvmlCall<const char*, ml::Device*> by_address{library, "nvmlDeviceGetHandleByPciBusId_v2"};

  NvmlCall<ml::Device, ml::PciInfo*> pci_info{library, "nvmlDeviceGetPciInfo_v3"};
  Text uuid{library, "nvmlDeviceGetUUID"};
  Text model{library, "nvmlDeviceGetName"};
  Text serial{library, "nvmlDeviceGetSerial"};
  Text vbios{library, "nvmlDeviceGetVbiosVersion"};

  NvmlCall<ml::Device, unsigned*, unsigned*> mig_mode{library, "nvmlDeviceGetMigMode"};
  Number mig_slots{library, "nvmlDeviceGetMaxMigDeviceCount"};
  NvmlCall<ml::Device, unsigned, ml::Device*> mig_instance{library, "nvmlDeviceGetMigDeviceHandleByIndex"};
  Number compute_mode{library, "nvmlDeviceGetComputeMode"};
  Number persistence_mode{library, "nvmlDeviceGetPersistenceMode"};
  Processes processes{library, "nvmlDeviceGetComputeRunningProcesses_v3"};
  Processes processes_v2{library, "nvmlDeviceGetComputeRunningProcesses_v2"};
  Processes mps_processes{library, "nvmlDeviceGetMPSComputeRunningProcesses_v3"};
  NvmlCall<ml::Device, ml::MemoryV2*> memory{library, "nvmlDeviceGetMemoryInfo_v2"};
  NvmlCall<ml::Device, ml::MemoryV1*> memory_v1{library, "nvmlDeviceGetMemoryInfo"};
  NvmlCall<ml::Device, ml::Utilization*> utilization{library, "nvmlDeviceGetUtilizationRates"};

  NvmlCall<ml::Device, int, unsigned*> temperature{library, "nvmlDeviceGetTemperature"};
  Number milliwatts{library, "nvmlDeviceGetPowerUsage"};
  NvmlCall<ml::Device, ml::Count*> slowdowns{library, "nvmlDeviceGetCurrentClocksEventReasons"};
  NvmlCall<ml::Device, ml::Count*> throttles{library, "nvmlDeviceGetCurrentClocksThrottleReasons"};
  NvmlCall<ml::Device, int, ml::FieldValue*> fields{library, "nvmlDeviceGetFieldValues"};

  NvmlCall<ml::Device, int, int, ml::Count*> ecc_errors{library, "nvmlDeviceGetTotalEccErrors"};
  NvmlCall<ml::Device, unsigned*, unsigned*, unsigned*, unsigned*> remapped_rows{library, "nvmlDeviceGetRemappedRows"};
  NvmlCall<ml::Device, ml::SramStatus*> sram_status{library, "nvmlDeviceGetSramEccErrorStatus"};
  NvmlCall<ml::Device, ml::RepairStatus*> repair_status{library, "nvmlDeviceGetRepairStatus"};
  Number unrepairable{library, "nvmlDeviceGetUnrepairableMemoryFlag_v1"};

  Number pcie_width{library, "nvmlDeviceGetCurrPcieLinkWidth"};
  Number pcie_best_generation{library, "nvmlDeviceGetMaxPcieLinkGeneration"};
  Number pcie_replays{library, "nvmlDeviceGetPcieReplayCounter"};
  NvmlCall<ml::Device, unsigned, unsigned*> nvlink_state{library, "nvmlDeviceGetNvLinkState"};
  NvmlCall<ml::Device, void*> fabric{library, "nvmlDeviceGetGpuFabricInfoV"};
  NvmlCall<ml::Device, ml::FabricV1*> fabric_v1{library, "nvmlDeviceGetGpuFabricInfo"};

  ml::Result init_result;
};

}  // namespace accelvitals::nvidia
