add_unit_test(fabric SOURCES blame_test.cpp channel_test.cpp LINK fabric_simulation fabric_gather)
