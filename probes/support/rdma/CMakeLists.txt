add_library(rdma_model STATIC adapter.cpp network.cpp selection.cpp)
target_link_libraries(rdma_model PUBLIC probe_support)
