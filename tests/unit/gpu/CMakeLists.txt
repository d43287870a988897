add_unit_test(gpu SOURCES history_test.cpp LINK gpu_checks)
