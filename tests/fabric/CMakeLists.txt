add_library(fabric_simulation STATIC simulation.cpp)
target_link_libraries(fabric_simulation PUBLIC fabric_judge)

add_executable(fabric_seeds seeds.cpp)
target_link_libraries(fabric_seeds PRIVATE fabric_simulation)

add_executable(fabric_peers peers.cpp)
target_link_libraries(fabric_peers PRIVATE fabric_gather)
