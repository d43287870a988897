add_probe(kernel_log adapters.cpp catalogue.cpp event.cpp judge.cpp ledger.cpp log_clock.cpp policy.cpp recovery.cpp)
target_link_libraries(kernel_log_checks PUBLIC kernel_messages rdma_support)
