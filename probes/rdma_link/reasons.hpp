#pragma once

#include "support/rdma/reasons.hpp"

namespace accelvitals::reasons {

inline const Reason port_down{"port_down",
                              Status::fail,
                              Action::check_fabric,
                              Layer::hardware,
                              Role::standalone,
                              "An RDMA port that the config expects, or that this node has seen active, is down or "
                              "gone. It clears when the port is back."};
inline const Reason no_subnet_manager{"no_subnet_manager",
                                      Status::fail,
                                      Action::check_fabric,
                                      Layer::hardware,
                                      Role::standalone,
                                      "An InfiniBand link is up, but no subnet manager has configured the port. It "
                                      "only warns for a port that was never in use."};
inline const Reason port_not_configured{"port_not_configured",
                                        Status::fail,
                                        Action::check_fabric,
                                        Layer::hardware,
                                        Role::standalone,
                                        "An InfiniBand link is up and a subnet manager is known, but it has not made "
                                        "the port active. It only warns for a port that was never in use."};
inline const Reason ports_missing{
    "ports_missing",
    Status::fail,
    Action::service_hardware,
    Layer::device_nodes,
    Role::symptom,
    "The node has fewer RDMA ports than expect.rdma_ports, even with those that are down."};
inline const Reason port_unused{
    "port_unused",
    Status::skip,
    Action::none,
    Layer::hardware,
    Role::standalone,
    "The port is down, the config does not need it, and this node has never seen it active. It looks uncabled."};
inline const Reason rate_low{
    "rate_low",
    Status::fail,
    Action::check_fabric,
    Layer::hardware,
    Role::standalone,
    "A link came up slower than expect.rdma_rate_gbps. One that is only slower than like ports warns."};
inline const Reason mtu_mismatch{"mtu_mismatch",
                                 Status::warn,
                                 Action::fix_software,
                                 Layer::hardware,
                                 Role::standalone,
                                 "A RoCE port's RDMA MTU differs from that of like ports, or from the config's. "
                                 "Traffic between unequal MTUs fails."};
inline const Reason subnet_shared{"subnet_shared",
                                  Status::warn,
                                  Action::fix_software,
                                  Layer::hardware,
                                  Role::standalone,
                                  "Several RoCE adapters are in one IP subnet, and Linux answers ARP for any of them "
                                  "on all. Packets reach the wrong one and time out."};
inline const Reason bond_degraded{
    "bond_degraded",
    Status::warn,
    Action::check_fabric,
    Layer::hardware,
    Role::standalone,
    "A member of a port's bond has no link. The port still shows as active, with less bandwidth and no spare."};
inline const Reason nic_pcie_degraded{
    "nic_pcie_degraded",
    Status::warn,
    Action::service_hardware,
    Layer::hardware,
    Role::standalone,
    "A PCIe link between an adapter and the CPU is slower or narrower than both of its ends can run."};
inline const Reason firmware_mixed{"firmware_mixed",     Status::warn,
                                   Action::fix_software, Layer::hardware,
                                   Role::standalone,     "Adapters of one board type run different firmware."};
inline const Reason link_flapping{
    "link_flapping",
    Status::fail,
    Action::check_fabric,
    Layer::hardware,
    Role::standalone,
    "A link dropped too often: by default, three times within an hour. It clears after a quiet hour, or on `clear`."};
inline const Reason symbol_errors{"symbol_errors",
                                  Status::fail,
                                  Action::check_fabric,
                                  Layer::hardware,
                                  Role::standalone,
                                  "A link garbles too many symbols: by default, over 120 within an hour. It clears "
                                  "after a quiet hour, or on `clear`."};
inline const Reason link_errors{
    "link_errors",
    Status::warn,
    Action::check_fabric,
    Layer::hardware,
    Role::standalone,
    "One of a port's error counters rose faster than its limit. It clears an hour after that stops, or on `clear`."};
inline const Reason counter_saturated{
    "counter_saturated",
    Status::warn,
    Action::check_fabric,
    Layer::site,
    Role::standalone,
    "An error counter is stuck at its maximum, so new errors of that kind cannot be seen until it is reset."};
inline const Reason no_baseline{
    "no_baseline",
    Status::skip,
    Action::none,
    Layer::hardware,
    Role::standalone,
    "Counters are judged by how they change, and there is no earlier reading yet. The daemon keeps them."};

}  // namespace accelvitals::reasons
