add_probe(rdma
  device_test.cpp
  gpudirect.cpp
  job_settings.cpp
  memlock.cpp
  part.cpp
  survey.cpp
  loopback/cm_loopback.cpp
  loopback/endpoint.cpp
  loopback/path.cpp
  loopback/qp_loopback.cpp
  loopback/verbs.cpp
  stack/device_nodes.cpp
  stack/kernel_drivers.cpp
  stack/libraries.cpp
  stack/providers.cpp)
target_link_libraries(rdma_checks PUBLIC rdma_support kernel_messages)
target_include_directories(rdma_checks SYSTEM PUBLIC ${VERBS_INCLUDE_DIR} ${RDMACM_INCLUDE_DIR})
# For libmnl. DT_RUNPATH, unlike the DT_RPATH of use_private_runtime, does not reach the vendor libraries that it loads.
set_target_properties(rdma_probe PROPERTIES INSTALL_RPATH "$ORIGIN/../runtime")
target_link_options(rdma_probe PRIVATE LINKER:--enable-new-dtags)
