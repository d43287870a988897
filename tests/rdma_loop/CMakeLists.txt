add_executable(rdma_loop rdma_loop.cpp)
target_link_libraries(rdma_loop PRIVATE rdma_checks self_contained)
