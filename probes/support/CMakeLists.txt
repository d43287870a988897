add_library(elf_model STATIC
  elf/elf_file.cpp elf/elf_reader.cpp elf/link_map.cpp elf/loader.cpp elf/loader_cache.cpp elf/platform.cpp)
target_include_directories(elf_model PUBLIC ${PROJECT_SOURCE_DIR}/probes)
target_link_libraries(elf_model PUBLIC base PRIVATE elf_library)

add_library(probe_support STATIC
  hardware.cpp
  node.cpp
  packages.cpp
  pci.cpp
  vendor_library.cpp
  nvidia/cupti_copies.cpp
  nvidia/driver_library.cpp
  nvidia/releases.cpp
  nvidia/toolkits.cpp)
target_link_libraries(probe_support PUBLIC elf_model probe_sdk PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
