add_staged_probe(rdma_link
  GATHER gather/counters.cpp gather/gather.cpp
  JUDGE judge/cabling.cpp judge/counters.cpp judge/judge.cpp judge/metrics.cpp judge/port_count.cpp judge/roster.cpp
        judge/devices.cpp judge/known_ports.cpp judge/siblings.cpp judge/states.cpp migrate.cpp
  LINK rdma_reading)
use_netlink(rdma_link_probe)
