add_library(elf_model STATIC elf_file.cpp elf_reader.cpp link_map.cpp loader.cpp loader_cache.cpp platform.cpp)
target_include_directories(elf_model PUBLIC ${PROJECT_SOURCE_DIR}/probes)
target_link_libraries(elf_model PUBLIC base PRIVATE elf_library)
