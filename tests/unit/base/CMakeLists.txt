add_unit_test(base SOURCES files_test.cpp mounts_test.cpp values_test.cpp LINK base)
