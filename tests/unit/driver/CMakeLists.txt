add_unit_test(driver SOURCES driver_test.cpp layout_test.cpp LINK driver_gather)
