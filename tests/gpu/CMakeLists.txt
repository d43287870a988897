# What needs a real GPU. The programs run with nothing but libc and a shell, so scripts/hardware-kit can carry them to one.
add_library(gpu_driver STATIC driver.cpp)
target_link_libraries(gpu_driver PUBLIC cuda_gather self_contained)
foreach(name benchmark survey)
  add_executable(gpu_${name} ${name}.cpp)
  target_link_libraries(gpu_${name} PRIVATE gpu_driver)
endforeach()

foreach(name kernel deep load trace nvml)
  add_test(NAME gpu.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run-check ${name} ${PROJECT_BINARY_DIR}/bin/accelvitals)
  list(APPEND tests gpu.${name})
endforeach()
add_test(NAME gpu.benchmark COMMAND gpu_benchmark)
set_tests_properties(${tests} gpu.benchmark PROPERTIES LABELS gpu SKIP_RETURN_CODE 77 RUN_SERIAL ON)
