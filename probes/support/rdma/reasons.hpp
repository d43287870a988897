// The reasons about RDMA that more than one probe gives.
#pragma once

#include "support/reasons.hpp"

namespace accelvitals::reasons {

inline const Reason no_rdma{"no_rdma",       Status::skip,     Action::none,
                            Layer::hardware, Role::standalone, "The node has no RDMA device to check."};
inline const Reason port_ignored{"port_ignored",
                                 Status::skip,
                                 Action::none,
                                 Layer::hardware,
                                 Role::standalone,
                                 "The port carries no job traffic: it is the management NIC, an NVSwitch bridge or a "
                                 "virtual function, or the config leaves it out."};
inline const Reason not_assigned{
    "not_assigned",      Status::skip,     Action::none,
    Layer::device_nodes, Role::standalone, "The RDMA device belongs to another container, job or virtual machine."};
inline const Reason provider_missing{"provider_missing",
                                     Status::fail,
                                     Action::fix_software,
                                     Layer::libraries,
                                     Role::source,
                                     "libibverbs has no provider library for an RDMA device, or no .driver file that "
                                     "names it, so programs see no device."};
inline const Reason provider_mismatch{
    "provider_mismatch",
    Status::fail,
    Action::fix_software,
    Layer::libraries,
    Role::source,
    "The provider library does not fit libibverbs, the kernel or the adapter, so programs see no device."};
inline const Reason memlock_low{"memlock_low",
                                Status::fail,
                                Action::fix_software,
                                Layer::api_calls,
                                Role::standalone,
                                "The limit on locked memory is too low to register memory with an adapter. It fails "
                                "where registering 1 MiB fails, and warns where the limit that jobs inherit is small."};

}  // namespace accelvitals::reasons
