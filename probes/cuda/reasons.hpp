#pragma once

#include "support/nvidia/reasons.hpp"

namespace accelvitals::reasons {

inline const Reason toolkit_drops_gpu{
    "toolkit_drops_gpu",
    Status::fail,
    Action::fix_software,
    Layer::toolkits,
    Role::standalone,
    "A toolkit cannot compile for a GPU this old, so what it builds ends with error 209. A spare toolkit only warns."};
inline const Reason toolkits_mixed{
    "toolkits_mixed",
    Status::warn,
    Action::fix_software,
    Layer::toolkits,
    Role::standalone,
    "PATH gives a build the tools of more than one toolkit, or an old nvcc ahead of a newer one."};
inline const Reason host_compiler_too_new{
    "host_compiler_too_new",
    Status::warn,
    Action::fix_software,
    Layer::toolkits,
    Role::standalone,
    "The default gcc is newer than the default toolkit accepts, so nvcc refuses to compile. Built programs run."};
inline const Reason gpus_hidden{"gpus_hidden",
                                Status::warn,
                                Action::fix_software,
                                Layer::api_calls,
                                Role::standalone,
                                "CUDA_VISIBLE_DEVICES hides GPUs from this environment. They are not tested, and jobs "
                                "started here do not see them."};
inline const Reason cuda_init_failed{
    "cuda_init_failed",
    Status::fail,
    Action::fix_software,
    Layer::api_calls,
    Role::symptom,
    "cuInit returned an error, as it will for every job. The finding names the error and its likely cause."};
inline const Reason jit_failed{
    "jit_failed",
    Status::fail,
    Action::fix_software,
    Layer::api_calls,
    Role::symptom,
    "The driver could not compile PTX. Programs that hold no machine code for this GPU will not start."};
inline const Reason kernel_failed{
    "kernel_failed",   Status::fail,
    Action::reset_gpu, Layer::api_calls,
    Role::symptom,     "A driver call failed while a kernel that is known to be right was run on an idle GPU."};
inline const Reason wrong_result{
    "wrong_result",
    Status::fail,
    Action::service_hardware,
    Layer::hardware,
    Role::standalone,
    "A GPU computed, stored or copied wrong data and reported no error. One such result counts, with no retry."};
inline const Reason peer_copy_corrupt{
    "peer_copy_corrupt",
    Status::fail,
    Action::fix_software,
    Layer::api_calls,
    Role::symptom,
    "Data that one GPU copied straight to another arrived wrong. An IOMMU or PCIe ACS in the path is the usual cause."};
inline const Reason bandwidth_low{"bandwidth_low",
                                  Status::warn,
                                  Action::service_hardware,
                                  Layer::hardware,
                                  Role::symptom,
                                  "A GPU copies at under 55% of the speed of the others of its model, or at under 35% "
                                  "of what its PCIe link carries."};
inline const Reason budget_spent{
    "budget_spent", Status::warn,
    Action::none,   Layer::site,
    Role::deferral, "The time budget of `check --deep` ran out before this test had finished, so it proves nothing."};

}  // namespace accelvitals::reasons
