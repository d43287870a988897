#pragma once

#include "support/rdma/reasons.hpp"

namespace accelvitals::reasons {

inline const Reason nic_driver_missing{"nic_driver_missing",
                                       Status::fail,
                                       Action::fix_software,
                                       Layer::kernel_module,
                                       Role::source,
                                       "An adapter is on the PCI bus, but no kernel driver has made an RDMA device of "
                                       "it. It does not fail where the node can do without the adapter."};
inline const Reason uverbs_unavailable{"uverbs_unavailable",
                                       Status::fail,
                                       Action::fix_software,
                                       Layer::kernel_module,
                                       Role::source,
                                       "The kernel offers programs no interface to an RDMA device, mostly because "
                                       "ib_uverbs is not loaded. It only warns where the first job would load it."};
inline const Reason uverbs_node_missing{"uverbs_node_missing",
                                        Status::fail,
                                        Action::fix_software,
                                        Layer::device_nodes,
                                        Role::source,
                                        "An RDMA device's node under /dev/infiniband is missing or stale, so "
                                        "libibverbs leaves the device out without a word."};
inline const Reason uverbs_node_denied{
    "uverbs_node_denied",
    Status::fail,
    Action::fix_software,
    Layer::device_nodes,
    Role::source,
    "Jobs may not open an RDMA device's node. libibverbs reports that as 'No such file or directory'. It only warns "
    "when root finds a node that is open to root alone."};
inline const Reason wrong_namespace{"wrong_namespace",
                                    Status::fail,
                                    Action::fix_software,
                                    Layer::device_nodes,
                                    Role::source,
                                    "RDMA devices are exclusive to one network namespace, and this one has none. It "
                                    "only warns on a host, whose pods may have them."};
inline const Reason rdma_cm_unavailable{
    "rdma_cm_unavailable",
    Status::fail,
    Action::fix_software,
    Layer::libraries,
    Role::standalone,
    "The connection manager cannot be used: rdma_ucm, /dev/infiniband/rdma_cm or librdmacm is missing. Programs that "
    "connect by IP address fail; NCCL does not need it."};
inline const Reason node_guid_zero{"node_guid_zero",
                                   Status::fail,
                                   Action::fix_software,
                                   Layer::device_nodes,
                                   Role::standalone,
                                   "The device has no node GUID, as is the default for a virtual function. librdmacm "
                                   "cannot use it, and before release 56 it crashes."};
inline const Reason verbs_failed{"verbs_failed",
                                 Status::fail,
                                 Action::reboot,
                                 Layer::api_calls,
                                 Role::symptom,
                                 "An RDMA device could not be opened or would not register memory, although its "
                                 "driver, node and libraries are in place."};
inline const Reason no_address{
    "no_address",
    Status::skip,
    Action::none,
    Layer::api_calls,
    Role::standalone,
    "The port has no IP address in this network namespace, which this loopback needs. That is normal on InfiniBand."};
inline const Reason no_usable_gid{
    "no_usable_gid",      Status::fail,
    Action::fix_software, Layer::api_calls,
    Role::standalone,     "The port's GID table has no entry for its address, so no queue pair can send from it."};
inline const Reason no_usable_pkey{
    "no_usable_pkey",     Status::fail,
    Action::check_fabric, Layer::api_calls,
    Role::standalone,     "The InfiniBand port is a full member of no partition, so it cannot talk to nodes like it."};
inline const Reason port_inactive{
    "port_inactive",
    Status::skip,
    Action::none,
    Layer::hardware,
    Role::standalone,
    "The port is not active, or went away during the test. The rdma_link probe judges whether that is a fault."};
inline const Reason loopback_failed{
    "loopback_failed",
    Status::fail,
    Action::reboot,
    Layer::api_calls,
    Role::symptom,
    "A port could not send a message to itself, twice in a row. The fault is in this host or its adapter."};
inline const Reason loopback_corrupt{
    "loopback_corrupt", Status::fail,     Action::service_hardware,
    Layer::hardware,    Role::standalone, "A message that a port sent to itself arrived with other bytes."};
inline const Reason loopback_inconclusive{"loopback_inconclusive",
                                          Status::skip,
                                          Action::none,
                                          Layer::api_calls,
                                          Role::standalone,
                                          "The loopback did not work where a healthy port can fail it too: in a VRF, "
                                          "on a link-local address, or on an address that two devices share."};
inline const Reason path_unresolved{"path_unresolved",
                                    Status::warn,
                                    Action::check_fabric,
                                    Layer::api_calls,
                                    Role::standalone,
                                    "The InfiniBand subnet administrator did not answer a path query. It only warns, "
                                    "since one busy subnet manager would fail every node at once."};
inline const Reason gid_index_wrong{"gid_index_wrong",
                                    Status::warn,
                                    Action::fix_software,
                                    Layer::api_calls,
                                    Role::standalone,
                                    "NCCL_IB_GID_INDEX names an entry that is empty or cannot be routed, although the "
                                    "port has a routable RoCE v2 address."};
inline const Reason gpudirect_unavailable{"gpudirect_unavailable",
                                          Status::warn,
                                          Action::fix_software,
                                          Layer::api_calls,
                                          Role::standalone,
                                          "Neither nvidia_peermem nor dma-buf lets an adapter reach GPU memory. NCCL "
                                          "then copies through the host, slowly; other libraries fail."};
inline const Reason gpudirect_failed{
    "gpudirect_failed",   Status::warn,
    Action::fix_software, Layer::api_calls,
    Role::standalone,     "GPUDirect RDMA seems to be set up, but an adapter refused to register GPU memory."};
inline const Reason acs_enabled{"acs_enabled",
                                Status::warn,
                                Action::fix_software,
                                Layer::api_calls,
                                Role::standalone,
                                "On bare metal, a PCIe switch sends traffic between an adapter and a GPU through the "
                                "CPU. GPUDirect is then slow, or fails."};

}  // namespace accelvitals::reasons
