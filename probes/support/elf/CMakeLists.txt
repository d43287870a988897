add_library(elf_model STATIC binder.cpp elf_file.cpp elf_reader.cpp elf_symbols.cpp library_trust.cpp link_map.cpp
                             loader.cpp loader_cache.cpp platform.cpp symbol_table.cpp)
target_include_directories(elf_model PUBLIC ${PROJECT_SOURCE_DIR}/probes)
target_link_libraries(elf_model PUBLIC base probe_model)
