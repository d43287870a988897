add_unit_test(daemon SOURCES fuzz_test.cpp scheduling_test.cpp sdk_test.cpp LINK daemon)
