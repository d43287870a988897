add_library(kernel_messages STATIC kernel_messages.cpp refusals.cpp)
target_link_libraries(kernel_messages PUBLIC base probe_model)
