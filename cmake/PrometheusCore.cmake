# Defines prometheus_core: the system's prometheus-cpp, or a pinned release where the system has none.
set(ACCELVITALS_PROMETHEUS_ARCHIVE https://github.com/jupp0r/prometheus-cpp/archive/refs/tags/v1.0.1.tar.gz
    CACHE STRING "The address or path of prometheus-cpp 1.0.1, for a system that has no package of it")
add_library(prometheus_core INTERFACE)

# Not its CMake package, which also demands an HTTP server and curl.
pkg_check_modules(prometheus IMPORTED_TARGET prometheus-cpp-core)
if(prometheus_FOUND)
  target_link_libraries(prometheus_core INTERFACE PkgConfig::prometheus)
  return()
endif()

if(POLICY CMP0135)
  cmake_policy(SET CMP0135 NEW)
endif()
include(FetchContent)
# It is added below, and not by FetchContent, so that it installs nothing.
FetchContent_Declare(prometheus
  URL ${ACCELVITALS_PROMETHEUS_ARCHIVE}
  URL_HASH SHA256=593e028d401d3298eada804d252bc38d8cab3ea1c9e88bcd72095281f85e6d16
  SOURCE_SUBDIR none)
FetchContent_MakeAvailable(prometheus)

foreach(feature ENABLE_PULL ENABLE_PUSH ENABLE_COMPRESSION ENABLE_TESTING GENERATE_PKGCONFIG USE_THIRDPARTY_LIBRARIES)
  set(${feature} OFF CACHE INTERNAL "")
endforeach()
add_subdirectory(${prometheus_SOURCE_DIR} ${prometheus_BINARY_DIR} EXCLUDE_FROM_ALL)
target_compile_options(core PRIVATE -w)
set_target_properties(core PROPERTIES UNITY_BUILD OFF)
target_link_libraries(prometheus_core INTERFACE prometheus-cpp::core)
