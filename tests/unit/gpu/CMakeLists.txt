add_unit_test(gpu SOURCES access_test.cpp history_test.cpp LINK gpu_gather)
