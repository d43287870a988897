find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Boost 1.74 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(spdlog REQUIRED)
include(${CMAKE_CURRENT_LIST_DIR}/PrometheusCore.cmake)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-cpp)

# Static where there is a choice: see self_contained.
find_library(Z_LIBRARY NAMES libz.a z REQUIRED)

# Not linked: `status` and `fleet` open it when they run, so that it takes none of the daemon's memory.
find_path(CURL_INCLUDE_DIR curl/curl.h REQUIRED)
find_library(CURL_RUNTIME_LIBRARY libcurl.so.4 REQUIRED)
# The same for libxcrypt, which only a web config with users needs.
find_path(CRYPT_INCLUDE_DIR crypt.h REQUIRED)
find_library(CRYPT_RUNTIME_LIBRARY libcrypt.so.1 REQUIRED)

# Headers only: the RDMA probe opens the node's own libraries when it runs.
find_path(VERBS_INCLUDE_DIR infiniband/verbs.h REQUIRED)
find_path(RDMACM_INCLUDE_DIR rdma/rdma_cma.h REQUIRED)
