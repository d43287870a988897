add_library(kernel_messages STATIC kernel_messages.cpp read_refusals.cpp)
target_link_libraries(kernel_messages PUBLIC base node_rules)
