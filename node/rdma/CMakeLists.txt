# libmnl is under the LGPL, so it is linked as a shared library, and only by the plugins that call it. libnl would take
# the place of the node's own, which libibverbs loads.
pkg_check_modules(mnl REQUIRED IMPORTED_TARGET libmnl)
add_library(rdma_netlink STATIC netlink.cpp)
target_link_libraries(rdma_netlink PRIVATE node_reading PkgConfig::mnl)
file(MAKE_DIRECTORY ${private_build_dir}/runtime)
file(CREATE_LINK ${mnl_LINK_LIBRARIES}.0 ${private_build_dir}/runtime/libmnl.so.0 SYMBOLIC)

add_library(rdma_reading STATIC read_adapter.cpp read_network.cpp)
target_link_libraries(rdma_reading PUBLIC node_reading rdma_netlink)
