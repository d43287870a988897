add_unit_test(rdma SOURCES counters_test.cpp path_test.cpp LINK rdma_checks rdma_link_checks)
