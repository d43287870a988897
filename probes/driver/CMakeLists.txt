pkg_check_modules(kmod REQUIRED IMPORTED_TARGET libkmod)

add_probe(driver
  chips.cpp memory.cpp
  facts/builds.cpp facts/cdi.cpp facts/device_nodes.cpp facts/fabric.cpp facts/gather.cpp facts/inventory.cpp
  facts/kernels.cpp facts/loading.cpp facts/module_info.cpp facts/package_records.cpp
  judge/advice.cpp judge/device_nodes.cpp judge/fabric.cpp judge/inventory.cpp judge/judge.cpp judge/libraries.cpp
  judge/library_set.cpp judge/module.cpp judge/versions.cpp)
target_link_libraries(driver_checks
  PRIVATE kernel_messages yaml_reader PkgConfig::kmod nlohmann_json::nlohmann_json ${Z_LIBRARY})
use_private_runtime(driver_probe ../runtime)
