add_plugin(scripted ${PROJECT_BINARY_DIR}/tests scripted.cpp)
target_link_libraries(scripted_probe PRIVATE base ${CMAKE_DL_LIBS})
