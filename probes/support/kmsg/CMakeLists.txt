add_library(kernel_messages STATIC kernel_messages.cpp)
target_include_directories(kernel_messages PUBLIC ${PROJECT_SOURCE_DIR}/probes)
target_link_libraries(kernel_messages PUBLIC base)
