#pragma once

#include "support/kmsg/reasons.hpp"
#include "support/nvidia/reasons.hpp"

namespace accelvitals::reasons {

inline const Reason nvml_failed{
    "nvml_failed",
    Status::fail,
    Action::fix_software,
    Layer::api_calls,
    Role::symptom,
    "NVML does not start or does not reach a GPU. nvidia-smi, NCCL and the container runtime need it too."};
inline const Reason gpu_needs_reset{"gpu_needs_reset", Status::fail,
                                    Action::reset_gpu, Layer::hardware,
                                    Role::source,      "The driver itself says that this GPU must be reset."};
inline const Reason gpu_needs_reboot{
    "gpu_needs_reboot",
    Status::fail,
    Action::reboot,
    Layer::hardware,
    Role::source,
    "The driver itself says that the node must be rebooted for this GPU, or the GPU no longer answers it in time."};
inline const Reason gpu_needs_attention{
    "gpu_needs_attention",
    Status::warn,
    Action::none,
    Layer::hardware,
    Role::standalone,
    "The driver asks for something short of a reset, such as an end to peer traffic. The finding says what."};
inline const Reason gpu_power_missing{
    "gpu_power_missing", Status::fail, Action::service_hardware,
    Layer::hardware,     Role::source, "The GPU reports that a power cable is not connected."};
inline const Reason inforom_corrupt{"inforom_corrupt",
                                    Status::warn,
                                    Action::service_hardware,
                                    Layer::hardware,
                                    Role::standalone,
                                    "The GPU's InfoROM, which keeps its error counts and repairs, is damaged. The GPU "
                                    "runs, but may forget bad memory."};
inline const Reason ecc_uncorrectable{
    "ecc_uncorrectable",
    Status::fail,
    Action::reset_gpu,
    Layer::hardware,
    Role::source,
    "The GPU has had a memory error that ECC could not correct since its last reset. Older ones are history."};
inline const Reason row_remap_failed{
    "row_remap_failed",
    Status::fail,
    Action::service_hardware,
    Layer::hardware,
    Role::standalone,
    "A bad memory row could not be replaced by a spare. That is one of NVIDIA's grounds for a return."};
inline const Reason sram_threshold_exceeded{
    "sram_threshold_exceeded",
    Status::fail,
    Action::service_hardware,
    Layer::hardware,
    Role::standalone,
    "The GPU's on-chip memory has had too many uncorrectable errors. That is one of NVIDIA's grounds for a return."};
inline const Reason memory_worn_out{
    "memory_worn_out",
    Status::fail,
    Action::service_hardware,
    Layer::hardware,
    Role::standalone,
    "The GPU can mend no more of its memory: it says so, or has retired 63 pages. 512 remapped rows only warn."};
inline const Reason memory_repair_pending{
    "memory_repair_pending", Status::warn,
    Action::reset_gpu,       Layer::hardware,
    Role::standalone,        "The GPU will replace a bad row, page or unit at its next reset. Jobs run meanwhile."};
inline const Reason thermal_slowdown{
    "thermal_slowdown",
    Status::fail,
    Action::service_hardware,
    Layer::hardware,
    Role::standalone,
    "Heat has held the GPU's clocks down for two minutes. The driver's gentler throttling only warns."};
inline const Reason power_brake{
    "power_brake",
    Status::fail,
    Action::service_hardware,
    Layer::hardware,
    Role::standalone,
    "The board or its power supply has held the GPU's clocks down for two minutes. A power cap is not this."};
inline const Reason pcie_replays{
    "pcie_replays",           Status::warn,
    Action::service_hardware, Layer::hardware,
    Role::standalone,         "The GPU's PCIe link resends more packets than the standard's error rate allows."};
inline const Reason pcie_width_low{
    "pcie_width_low",
    Status::warn,
    Action::service_hardware,
    Layer::hardware,
    Role::standalone,
    "The GPU has fewer PCIe lanes than another of its model in this node, and its slot is not known to be narrower."};
inline const Reason nvlink_down{"nvlink_down",
                                Status::fail,
                                Action::reset_gpu,
                                Layer::hardware,
                                Role::standalone,
                                "The GPU has fewer active NVLinks than it had, or than its siblings have. Bridged "
                                "cards that merely differ only warn."};
inline const Reason nvlink_errors{
    "nvlink_errors",
    Status::warn,
    Action::service_hardware,
    Layer::hardware,
    Role::standalone,
    "An NVLink has lately had to recover or resend, or has over 100 checksum errors a second."};
inline const Reason fabric_unhealthy{
    "fabric_unhealthy",
    Status::fail,
    Action::check_fabric,
    Layer::hardware,
    Role::standalone,
    "The driver reports bad routes or a wrong set-up in the GPU's NVLink fabric. Reduced bandwidth only warns."};
inline const Reason persistence_off{
    "persistence_off",
    Status::warn,
    Action::fix_software,
    Layer::api_calls,
    Role::standalone,
    "Persistence mode is off, so the driver starts the GPU anew for each job and each check, which takes seconds."};

}  // namespace accelvitals::reasons
