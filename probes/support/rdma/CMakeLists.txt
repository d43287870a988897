add_library(rdma_support STATIC adapter.cpp network.cpp)
target_link_libraries(rdma_support PUBLIC probe_support)
