#pragma once

#include "node/rdma/reasons.hpp"

namespace accelvitals::reasons {

inline const Reason port_down{{.code = "port_down",
                               .status = Status::fail,
                               .action = Action::check_fabric,
                               .layer = Layer::hardware,
                               .onset = Onset::after_start,
                               .meaning = "An RDMA port that the config expects, or that this node has seen active, is "
                                          "down or gone. It clears when the port is back. It only warns for a port "
                                          "that was never active while most of its model are."}};
inline const Reason no_subnet_manager{{.code = "no_subnet_manager",
                                       .status = Status::fail,
                                       .action = Action::check_fabric,
                                       .layer = Layer::hardware,
                                       .onset = Onset::after_start,
                                       .meaning = "An InfiniBand link is up, but no subnet manager has configured the "
                                                  "port. It only warns for a port that was never in use."}};
inline const Reason port_not_configured{
    {.code = "port_not_configured",
     .status = Status::fail,
     .action = Action::check_fabric,
     .layer = Layer::hardware,
     .onset = Onset::after_start,
     .meaning = "An InfiniBand link is up and a subnet manager is known, but it has not made the port active. It only "
                "warns for a port that was never in use."}};
inline const Reason ports_missing{
    {.code = "ports_missing",
     .status = Status::fail,
     .action = Action::service_hardware,
     .layer = Layer::device_nodes,
     .role = Role::symptom,
     .onset = Onset::after_start,
     .meaning = "The node has fewer RDMA ports for jobs than expect.rdma_ports, even with those that are down."}};
inline const Reason port_unreadable{
    {.code = "port_unreadable",
     .status = Status::unknown,
     .layer = Layer::hardware,
     .role = Role::no_evidence,
     .meaning =
         "The driver does not report the state of a port that jobs need. An earlier failure of the port remains."}};
inline const Reason port_unused{
    {.code = "port_unused",
     .status = Status::skip,
     .layer = Layer::hardware,
     .meaning =
         "The port is down, the config does not need it, and this node has never seen it active. It looks uncabled."}};
inline const Reason port_idle{
    {.code = "port_idle",
     .status = Status::skip,
     .layer = Layer::hardware,
     .meaning = "On a Kubernetes node, the port's interface is switched off, as it is between two pods that borrow it. "
                "Its link cannot be seen until the next pod has it."}};
inline const Reason rate_low{{.code = "rate_low",
                              .status = Status::fail,
                              .action = Action::check_fabric,
                              .layer = Layer::hardware,
                              .onset = Onset::after_start,
                              .meaning = "A link came up slower than expect.rdma_rate_gbps. One that is only slower "
                                         "than other ports of this model warns."}};
inline const Reason mtu_mismatch{{.code = "mtu_mismatch",
                                  .status = Status::warn,
                                  .action = Action::fix_software,
                                  .layer = Layer::hardware,
                                  .meaning = "A RoCE port's RDMA MTU differs from that of other ports of this model, "
                                             "or from the config's. Traffic between unequal MTUs fails."}};
inline const Reason subnet_shared{{.code = "subnet_shared",
                                   .status = Status::warn,
                                   .action = Action::fix_software,
                                   .layer = Layer::hardware,
                                   .meaning = "Several RoCE adapters are in one IP subnet, and Linux answers ARP for "
                                              "any of them on all. Packets reach the wrong one and time out."}};
inline const Reason bond_degraded{{.code = "bond_degraded",
                                   .status = Status::warn,
                                   .action = Action::check_fabric,
                                   .layer = Layer::hardware,
                                   .meaning = "A member of a port's bond has no link. The port still shows as active, "
                                              "with less bandwidth and no redundancy."}};
inline const Reason nic_pcie_degraded{
    {.code = "nic_pcie_degraded",
     .status = Status::warn,
     .action = Action::service_hardware,
     .layer = Layer::hardware,
     .meaning = "A PCIe link between an adapter and the CPU is slower or narrower than both of its ends can run."}};
inline const Reason firmware_mixed{{.code = "firmware_mixed",
                                    .status = Status::warn,
                                    .action = Action::fix_software,
                                    .layer = Layer::hardware,
                                    .meaning = "Adapters of one board type run different firmware."}};
inline const Reason nic_firmware_unexpected{{.code = "nic_firmware_unexpected",
                                             .status = Status::warn,
                                             .action = Action::fix_software,
                                             .layer = Layer::hardware,
                                             .meaning = "An adapter's firmware is not among expect.rdma_firmware."}};
inline const Reason link_flapping{
    {.code = "link_flapping",
     .status = Status::fail,
     .action = Action::check_fabric,
     .layer = Layer::hardware,
     .meaning = "Link flapping. A link dropped too often: by default, three times within an hour. It clears after an "
                "hour without drops, or on `clear`. It only warns for a bond's member, and for losses of carrier that "
                "a change of settings can explain."}};
inline const Reason symbol_errors{{.code = "symbol_errors",
                                   .status = Status::fail,
                                   .action = Action::check_fabric,
                                   .layer = Layer::hardware,
                                   .meaning = "A link has too many symbol errors: by default, over 120 within an hour. "
                                              "It clears after an hour without errors, or on `clear`."}};
inline const Reason link_errors{{.code = "link_errors",
                                 .status = Status::warn,
                                 .action = Action::check_fabric,
                                 .layer = Layer::hardware,
                                 .meaning = "One of a port's error counters rose faster than its limit. It clears an "
                                            "hour after that stops, or on `clear`."}};
inline const Reason counter_saturated{
    {.code = "counter_saturated",
     .status = Status::warn,
     .action = Action::check_fabric,
     .meaning =
         "An error counter is stuck at its maximum, so new errors of that kind cannot be seen until it is reset."}};

}  // namespace accelvitals::reasons
