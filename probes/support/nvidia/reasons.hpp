// The reasons that several of the NVIDIA probes give.
#pragma once

#include "support/reasons.hpp"

namespace accelvitals::reasons {

inline const Reason module_not_loaded{
    "module_not_loaded",  Status::fail,
    Action::fix_software, Layer::kernel_module,
    Role::source,         "An NVIDIA kernel module is not loaded. It only warns where the first job would load it."};
inline const Reason device_node_missing{
    "device_node_missing", Status::fail,
    Action::fix_software,  Layer::device_nodes,
    Role::source,          "A /dev/nvidia* node does not exist. It only warns where the first job would create it."};
inline const Reason compat_too_old{
    "compat_too_old",
    Status::fail,
    Action::fix_software,
    Layer::libraries,
    Role::source,
    "The loader picks a cuda-compat libcuda that is older than the kernel module. CUDA gives error 803."};
inline const Reason compat_unsupported{"compat_unsupported",
                                       Status::fail,
                                       Action::fix_software,
                                       Layer::libraries,
                                       Role::source,
                                       "The loader picks a cuda-compat libcuda that does not accept this kernel module "
                                       "or GPU. CUDA gives error 803 or 804."};
inline const Reason mig_no_instances{
    "mig_no_instances",  Status::fail, Action::fix_software,
    Layer::device_nodes, Role::source, "MIG is on, but the GPU has no instance, so CUDA sees nothing of it."};
inline const Reason driver_mismatch{
    "driver_mismatch",
    Status::fail,
    Action::fix_software,
    Layer::api_calls,
    Role::symptom,
    "A driver library refused the loaded kernel module. The driver probe tells which of the causes it is."};
inline const Reason fabric_not_ready{
    "fabric_not_ready",   Status::fail,
    Action::check_fabric, Layer::api_calls,
    Role::symptom,        "The GPU has not joined its NVLink fabric, and CUDA gives error 802 until it has."};
inline const Reason gpu_busy{
    "gpu_busy",
    Status::skip,
    Action::none,
    Layer::api_calls,
    Role::deferral,
    "The GPU is in use, or cannot be shown to be idle, so nothing was run on it. An earlier failure stands."};
inline const Reason gpu_exclusive{
    "gpu_exclusive",
    Status::skip,
    Action::none,
    Layer::api_calls,
    Role::deferral,
    "The GPU's compute mode is exclusive or prohibited. A context of ours could lock a job out, so none was made."};
inline const Reason mps_active{
    "mps_active",
    Status::skip,
    Action::none,
    Layer::api_calls,
    Role::deferral,
    "The Multi-Process Service is running. Joining it, or being killed in it, could harm its other clients."};

}  // namespace accelvitals::reasons
