add_staged_probe(rdma
  GATHER
    gather/device_test.cpp
    gather/gpudirect.cpp
    gather/host.cpp
    gather/job_settings.cpp
    gather/libraries.cpp
    gather/loopback/cm_loopback.cpp
    gather/loopback/endpoint.cpp
    gather/loopback/qp_loopback.cpp
    gather/loopback/verbs.cpp
    gather/port_tables.cpp
    gather/survey.cpp
  JUDGE
    facts.cpp
    migrate.cpp
    judge/device_nodes.cpp
    judge/device_test.cpp
    judge/gpudirect.cpp
    judge/job_settings.cpp
    judge/kernel_drivers.cpp
    judge/libraries.cpp
    judge/memlock.cpp
    judge/partitions.cpp
    judge/path.cpp
    judge/plan.cpp
    judge/providers.cpp
    judge/survey.cpp
  LINK rdma_support kernel_messages)
target_include_directories(rdma_gather SYSTEM PUBLIC ${VERBS_INCLUDE_DIR} ${RDMACM_INCLUDE_DIR})
# For libmnl. DT_RUNPATH, unlike the DT_RPATH of use_private_runtime, does not reach the vendor libraries that it loads.
set_target_properties(rdma_probe PROPERTIES INSTALL_RPATH "$ORIGIN/../runtime")
target_link_options(rdma_probe PRIVATE LINKER:--enable-new-dtags)
