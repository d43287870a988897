add_library(elf_model STATIC binder.cpp elf_file.cpp elf_reader.cpp elf_symbols.cpp library_trust.cpp link_map.cpp
                             loader.cpp loader_cache.cpp platform.cpp symbol_table.cpp)
target_link_libraries(elf_model PUBLIC base node_rules)
