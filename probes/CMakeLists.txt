add_library(probe_sdk INTERFACE)
target_include_directories(probe_sdk INTERFACE sdk)

add_each_subdirectory()
