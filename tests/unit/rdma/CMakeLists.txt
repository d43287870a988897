add_unit_test(rdma SOURCES path_test.cpp LINK rdma_checks)
