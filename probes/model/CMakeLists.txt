# Plain values and pure judges that probes share.
add_judge(probe_model
  counter.cpp
  library.cpp
  memory.cpp
  mounts.cpp
  packages.cpp
  pci.cpp
  process.cpp
  root_refusal.cpp
  kmsg/record.cpp
  kmsg/refusal.cpp
  nvidia/access.cpp
  nvidia/advice.cpp
  nvidia/cuda_errors.cpp
  nvidia/cupti_copies.cpp
  nvidia/driver_library.cpp
  nvidia/driver_stack.cpp
  nvidia/gpu_reset.cpp
  nvidia/gpu_users.cpp
  nvidia/module_history.cpp
  nvidia/occupancy.cpp
  nvidia/platform_advice.cpp
  nvidia/releases.cpp
  nvidia/targets.cpp
  rdma/selection.cpp)
target_include_directories(probe_model PUBLIC ${PROJECT_SOURCE_DIR}/probes)
target_link_libraries(probe_model PUBLIC base_values probe_sdk nlohmann_json::nlohmann_json)
