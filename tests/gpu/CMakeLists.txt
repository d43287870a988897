# What needs a real GPU. Both programs run with nothing but libc and a shell, so they can be carried to one.
add_executable(gpu_benchmark benchmark.cpp)
target_link_libraries(gpu_benchmark PRIVATE cuda_gather self_contained)

foreach(name kernel deep trace nvml)
  add_test(NAME gpu.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run-check ${name} ${PROJECT_BINARY_DIR}/bin/accelvitals)
endforeach()
add_test(NAME gpu.benchmark COMMAND gpu_benchmark)
set_tests_properties(gpu.kernel gpu.deep gpu.trace gpu.nvml gpu.benchmark PROPERTIES LABELS gpu SKIP_RETURN_CODE 77 RUN_SERIAL ON)
