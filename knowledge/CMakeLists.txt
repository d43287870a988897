# What is true of every node: tables, and the ways to look things up in them.
add_judge(knowledge chips.cpp cuda_errors.cpp gpu_reset.cpp kernel_lines.cpp packages.cpp releases.cpp xids.cpp)
target_link_libraries(knowledge PUBLIC base_values probe_sdk)
# A plugin declares every reason that is linked into it, so only the probe that reads these lines may get theirs.
set_source_files_properties(kernel_lines.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
