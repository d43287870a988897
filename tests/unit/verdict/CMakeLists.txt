add_unit_test(verdict SOURCES properties_test.cpp rules_test.cpp simulated_node.cpp LINK daemon)
# It simulates years of a node's life.
target_compile_options(verdict_test PRIVATE -O1)
