add_unit_test(driver SOURCES driver_test.cpp LINK driver_checks)
