add_probe(rdma_link cabling.cpp counters.cpp memory.cpp metrics.cpp roster.cpp siblings.cpp state.cpp)
target_link_libraries(rdma_link_checks PUBLIC rdma_support)
