add_library(probe_support STATIC
  confidential_vm.cpp
  hardware.cpp
  layout.cpp
  mounts.cpp
  node.cpp
  numa.cpp
  packages.cpp
  pci.cpp
  pci_slots.cpp
  proc_folder.cpp
  stages.cpp
  vendor_library.cpp
  nvidia/access.cpp
  nvidia/cuda_context.cpp
  nvidia/cupti_copies.cpp
  nvidia/driver_library.cpp
  nvidia/driver_session.cpp
  nvidia/driver_stack.cpp
  nvidia/gpu_claims.cpp
  nvidia/gpu_lock.cpp
  nvidia/granted_gpus.cpp
  nvidia/jobs.cpp
  nvidia/nvml_device.cpp
  nvidia/probe_kernel.cpp
  nvidia/toolkits.cpp
  nvidia/user_finder.cpp)
target_link_libraries(probe_support PUBLIC elf_model probe_model nlohmann_json::nlohmann_json PRIVATE ${CMAKE_DL_LIBS})

add_each_subdirectory()
