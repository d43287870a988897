add_unit_test(kernel_log SOURCES fuzz_test.cpp ledger_test.cpp LINK kernel_log_checks)
