add_executable(rdma_loop rdma_loop.cpp)
target_link_libraries(rdma_loop PRIVATE rdma_gather self_contained)
