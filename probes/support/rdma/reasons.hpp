// The reasons that both RDMA probes give.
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

}  // namespace accelvitals::reasons
