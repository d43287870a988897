add_probe(kernel_log catalogue.cpp event.cpp judge.cpp ledger.cpp policy.cpp recovery.cpp)
target_link_libraries(kernel_log_checks PUBLIC kernel_messages)
