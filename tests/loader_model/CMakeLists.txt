add_executable(model_ldd model_ldd.cpp)
target_link_libraries(model_ldd PRIVATE elf_model)
set_target_properties(model_ldd PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
