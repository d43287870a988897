add_unit_test(rdma SOURCES judge_test.cpp path_test.cpp LINK rdma_gather)
