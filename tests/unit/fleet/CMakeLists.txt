add_unit_test(fleet SOURCES host_list_test.cpp LINK fleet)
