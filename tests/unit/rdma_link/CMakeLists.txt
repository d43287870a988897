add_unit_test(rdma_link SOURCES counters_test.cpp judge_test.cpp LINK rdma_link_gather)
