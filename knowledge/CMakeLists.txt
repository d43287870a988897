# What is true of every node: tables, and the ways to look things up in them.
add_judge(knowledge chips.cpp cuda_errors.cpp gpu_reset.cpp packages.cpp releases.cpp xids.cpp)
target_link_libraries(knowledge PUBLIC base_values probe_sdk)
