add_unit_test(text SOURCES text_test.cpp LINK exporters)
