add_unit_test(kernel_log SOURCES excerpt_test.cpp kernel_lines_test.cpp fuzz_test.cpp ledger_test.cpp LINK kernel_log_gather)
