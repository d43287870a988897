add_unit_test(verdict SOURCES rules_test.cpp timing_model.cpp timing_test.cpp LINK verdict)
add_unit_test(one_memory SOURCES one_memory_test.cpp oracle.cpp scenario.cpp simulated_daemon.cpp true_node.cpp
  LINK daemon cuda_judge driver_judge gpu_judge host_judge kernel_log_judge rdma_link_judge)
# They simulate years of a node's life.
target_compile_options(verdict_test PRIVATE -O1)
target_compile_options(one_memory_test PRIVATE -O1)
